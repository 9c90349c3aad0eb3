#include "input/image/tiff_file.hpp"

#include <striate/neuro/error.hpp>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <new>

namespace striate::data {
namespace {

constexpr int handled = 1;  // so that libtiff does not go on to print it

int keep_error(TIFF*, void* error, const char*, const char* format, std::va_list arguments) {
    std::array<char, 200> text = {};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    std::ranges::replace(text, '\n', ' ');
    *static_cast<std::string*>(error) = text.data();
    return handled;
}

int drop_warning(TIFF*, void*, const char*, const char*, std::va_list) {
    return handled;
}

}  // namespace

TiffFile::TiffFile(const File& file) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), drop_warning, nullptr);
    // h reads no page yet. m maps no memory, which would grow with the file.
    tiff_ = TIFFFdOpenExt(fileno(file.stream()), "the file", "rhm", options.get());
    check(tiff_ != nullptr);
}

void TiffFile::check(bool succeeded) const {
    if (!succeeded)
        fail("unreadable TIFF: {}", error_.empty() ? "the file is damaged or truncated" : error_);
}

}  // namespace striate::data
