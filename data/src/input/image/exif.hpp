#pragma once

#include <string_view>

#include "input/pixels.hpp"

namespace striate::data {

inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

/// The orientation in an EXIF block that starts with `exif_prefix`. Damaged metadata gives none.
Orientation exif_orientation(std::string_view block);

}  // namespace striate::data
