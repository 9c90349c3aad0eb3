#include "input/file.hpp"

#include <striate/neuro/error.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace striate::data {
namespace {

[[noreturn]] void fail_from_errno() {
    fail("cannot be read: {}", std::generic_category().message(errno));
}

}  // namespace

File::File(const std::string& path) : stream_(std::fopen(path.c_str(), "rb")) {
    if (!stream_) fail_from_errno();
}

Index File::size() const {
    struct stat status = {};
    if (fstat(fileno(stream()), &status) != 0) fail_from_errno();
    return status.st_size;
}

std::string File::head(std::size_t count) const {
    std::string bytes(count, '\0');
    const auto got = pread(fileno(stream()), bytes.data(), count, 0);
    if (got < 0) fail_from_errno();
    bytes.resize(got);
    return bytes;
}

void File::read_at(Index offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const auto got = pread(fileno(stream()), bytes.data(), bytes.size(), offset);
        if (got < 0) fail_from_errno();
        if (got == 0) fail("the file is truncated");
        bytes = bytes.subspan(got);
        offset += got;
    }
}

void File::require_size(Index bytes) const {
    if (const Index actual = size(); actual < bytes)
        fail("the file is truncated: it has {} bytes, and its header calls for at least {}", actual,
             bytes);
}

}  // namespace striate::data
