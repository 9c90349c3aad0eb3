#include "input/image/exif.hpp"

#include <libexif/exif-data.h>

#include <new>

namespace striate::data {

Orientation exif_orientation(std::string_view block) {
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()),
        exif_data_unref);
    if (!exif) throw std::bad_alloc();

    // The second directory describes the thumbnail.
    const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return {};
    return {exif_get_short(entry->data, exif_data_get_byte_order(exif.get()))};
}

}  // namespace striate::data
