#include <striate/neuro/error.hpp>

#include <array>
#include <optional>

#include "input/array/array.hpp"
#include "input/gzip_stream.hpp"

// MNIST's format: two zero bytes, a type, a rank, the lengths and then the values, all big-endian.
namespace striate::data {
namespace {

namespace fs = std::filesystem;

class GzipArray final : public Array {
public:
    GzipArray(ArrayHeader header, GzipStream stream)
        : Array(std::move(header)), stream_(std::move(stream)), offset_(stream_.position()) {}

    void read(const Slab& slab, std::span<std::byte> bytes, neuro::Context& /*workers*/) override {
        if (slab.axis != 0) fail("a gzipped array must have frame as its first axis; gunzip it");
        stream_.read_at(offset_ + slab.first * header().bytes_from(1), bytes);
        if (slab.first + slab.count == header().shape[0]) stream_.finish();
    }

private:
    GzipStream stream_;
    Index offset_;
};

std::optional<SampleType> sample_type(int code) {
    using enum SampleType::Kind;
    switch (code) {
        case 0x08:
            return SampleType{unsigned_integer, 8};
        case 0x09:
            return SampleType{signed_integer, 8};
        case 0x0b:
            return SampleType{signed_integer, 16};
        case 0x0c:
            return SampleType{signed_integer, 32};
        case 0x0d:
            return SampleType{floating_point, 32};
        case 0x0e:
            return SampleType{floating_point, 64};
        default:
            return std::nullopt;
    }
}

std::unique_ptr<Array> open_one(const fs::path& path) {
    File file(path);
    GzipStream stream(path);
    const auto next_word = [&] {
        std::array<std::uint8_t, 4> bytes = {};
        stream.read_at(stream.position(), std::as_writable_bytes(std::span(bytes)));
        return Index{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    };
    const Index magic = next_word();
    const auto type = sample_type(static_cast<int>(magic >> 8));
    if (!type && stream.is_compressed()) fail("of gzipped files only IDX can be read; unpack it");
    if (!type) fail("not a PNG, JPEG, TIFF, .npy, HDF5, MAT or IDX file");

    ArrayHeader header{*type, std::endian::big, std::vector<Index>(magic & 0xff)};
    for (Index& length : header.shape) length = next_word();
    if (!stream.is_compressed())
        return open_raw(std::move(header), std::move(file), stream.position());
    file.require_size(header.bytes_from(0) / best_deflate_ratio);
    return std::make_unique<GzipArray>(std::move(header), std::move(stream));
}

/// For train-images-idx3-ubyte[.gz], train-labels-idx1-ubyte[.gz] if it exists.
std::optional<fs::path> labels_beside(const fs::path& path) {
    std::string name = path.extension() == ".gz" ? path.stem() : path.filename();
    const auto images = name.rfind("images");
    const auto rank = name.find("idx", images);  // after a hyphen or, in some copies, a dot
    if (rank == std::string::npos) return std::nullopt;
    name.replace(rank + 3, 1, "1").replace(images, 6, "labels");
    for (const auto& candidate : {path.parent_path() / name, path.parent_path() / (name + ".gz")})
        if (std::error_code absent; fs::is_regular_file(candidate, absent)) return candidate;
    return std::nullopt;
}

}  // namespace

std::unique_ptr<Array> open_idx(const fs::path& path) {
    auto array = open_one(path);
    const auto& shape = array->header().shape;
    if (shape.size() == 1)
        fail("this IDX file holds labels; pass the images file, and its labels come along");

    if (const auto labels = labels_beside(path); labels && !shape.empty()) {
        concerning(labels->filename().string(), [&] {
            array->labels = open_one(*labels);
            const ArrayHeader& header = array->labels->header();
            if (header.shape != std::vector{shape[0]} || !header.type.is_integer())
                fail("the labels must be {} integers, one for each image", shape[0]);
        });
    }
    return array;
}

}  // namespace striate::data
