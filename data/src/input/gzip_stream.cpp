#include "input/gzip_stream.hpp"

#include <striate/neuro/error.hpp>

namespace striate::data {

GzipStream::GzipStream(const std::filesystem::path& path)
    : stream_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!stream_) fail("cannot be opened");
    gzbuffer(stream_.get(), 1U << 17);
}

std::size_t GzipStream::read(std::span<std::byte> bytes) {
    const auto got = gzfread(bytes.data(), 1, bytes.size(), stream_.get());
    check();
    return got;
}

void GzipStream::read_at(Index offset, std::span<std::byte> bytes) {
    gzseek(stream_.get(), offset, SEEK_SET);
    if (read(bytes) != bytes.size()) fail("the file is truncated");
}

void GzipStream::finish() {
    while (gzgetc(stream_.get()) != -1) {
    }
    check();
}

void GzipStream::check() const {
    int code = Z_OK;
    gzerror(stream_.get(), &code);
    if (code == Z_BUF_ERROR) fail("the file is truncated");
    if (code != Z_OK) fail("the gzip data is damaged");
}

}  // namespace striate::data
