#pragma once

#include <striate/neuro/text.hpp>

#include <string>
#include <string_view>

namespace striate::data {

/// What follows the last dot of a name, in lower case. Empty if it has no dot.
std::string extension_of(std::string_view name);

/// Orders runs of digits by value and letters whatever their case, so that frame10 follows Frame2.
/// Names that are equal by those rules go by their bytes.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace striate::data
