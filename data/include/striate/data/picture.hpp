#pragma once

#include <striate/neuro/field.hpp>

#include <filesystem>

namespace striate::data {

/// Writes the first frame of a field on the CPU as a PNG, with up to 64 channels side by side on
/// one scale. Light is shown as on a display, other non-negative maps in grey, and signed ones from
/// blue through white to red. Angles are hues, and NaN is black. A `strength` of the same shape
/// fades the pixels where it is weak.
void write_picture(const neuro::Field& field, const std::filesystem::path& path,
                   const neuro::Field* strength = nullptr);

}  // namespace striate::data
