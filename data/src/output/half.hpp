#pragma once

#include <cstdint>
#include <span>

namespace striate::data {

/// Rounds to IEEE 754 binary16, and returns the largest magnitude among the values.
float to_half(std::span<const float> values, std::uint16_t* halves);

}  // namespace striate::data
