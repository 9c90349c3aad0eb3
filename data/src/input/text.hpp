#pragma once

#include <string>
#include <string_view>

namespace striate::data {

/// With the ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// What follows the last dot of a name, in lower case. Empty if it has no dot.
std::string extension_of(std::string_view name);

/// Orders runs of digits by value and letters whatever their case, so that frame10 follows Frame2.
/// Names that are equal by those rules go by their bytes.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace striate::data
