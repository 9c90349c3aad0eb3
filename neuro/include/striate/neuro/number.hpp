#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace striate {

/// The number that the whole of `text` spells, in any locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || stop != text.data() + text.size()) return {};
    return number;
}

}  // namespace striate
