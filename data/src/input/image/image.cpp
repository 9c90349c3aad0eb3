#include "input/image/image.hpp"

#include <striate/neuro/error.hpp>

#include "input/format.hpp"

namespace striate::data {
namespace {

using enum Format::Kind;

Format::Kind readable_kind(const File& file) {
    const Format format = format_of(file);
    if (format.kind == empty) fail("the file is empty");
    if (format.kind == other_image)
        fail("{} images cannot be read; convert it to PNG, JPEG or TIFF", format.name);
    if (!format.is_image()) fail("not a PNG, JPEG or TIFF image");
    return format.kind;
}

}  // namespace

void scan_image(const std::string& path, const PageVisitor& visit) {
    const File file(path);
    const auto kind = readable_kind(file);
    if (kind == tiff)
        scan_tiff(file, visit);
    else
        visit(kind == png ? scan_png(file) : scan_jpeg(file));
}

Pixels decode_image(const std::string& path, Index offset, Scratch& scratch) {
    const File file(path);
    const auto kind = readable_kind(file);
    if (kind == tiff) return decode_tiff(file, offset, scratch);
    return kind == png ? decode_png(file, scratch) : decode_jpeg(file, scratch);
}

}  // namespace striate::data
