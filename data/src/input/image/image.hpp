#pragma once

#include <functional>
#include <string>

#include "input/file.hpp"
#include "input/pixels.hpp"

// Errors give the cause, and leave naming the file to the caller. Threads may call these at once.
namespace striate::data {

/// One picture of an image file.
struct Page {
    Layout layout;     ///< Upright.
    Index offset = 0;  ///< Where a TIFF page starts, so that it is found without a search.
};

using PageVisitor = std::function<bool(const Page&)>;

/// Reads the headers of a PNG, JPEG or TIFF file, and calls visit(page) until it returns false.
void scan_image(const std::string& path, const PageVisitor& visit);
/// The upright pixels of the page at `offset`, held in `scratch`.
Pixels decode_image(const std::string& path, Index offset, Scratch& scratch);

Page scan_png(const File& file);
Pixels decode_png(const File& file, Scratch& scratch);

Page scan_jpeg(const File& file);
Pixels decode_jpeg(const File& file, Scratch& scratch);

void scan_tiff(const File& file, const PageVisitor& visit);
Pixels decode_tiff(const File& file, Index offset, Scratch& scratch);

}  // namespace striate::data
