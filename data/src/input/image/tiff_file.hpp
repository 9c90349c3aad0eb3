#pragma once

#include <tiffio.h>

#include <string>

#include "input/file.hpp"

namespace striate::data {

/// A libtiff handle that prints nothing, and keeps its errors for the exception.
class TiffFile {
public:
    /// Reads the file's header, but no page.
    explicit TiffFile(const File& file);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;
    ~TiffFile() { TIFFCleanup(tiff_); }  // TIFFClose would close the File's descriptor

    [[nodiscard]] TIFF* get() const { return tiff_; }

    /// A field of the current page. T must be the type that libtiff documents for it.
    template <class T>
    [[nodiscard]] T field(ttag_t tag, T otherwise = {}) const {
        TIFFGetField(tiff_, tag, &otherwise);
        return otherwise;
    }

    /// Throws libtiff's error unless the call `succeeded`.
    void check(bool succeeded) const;

private:
    std::string error_;
    TIFF* tiff_ = nullptr;
};

}  // namespace striate::data
