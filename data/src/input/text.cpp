#include "input/text.hpp"

#include <algorithm>
#include <compare>

namespace striate::data {
namespace {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/// Removes the leading digits from `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
    while (text.starts_with('0')) text.remove_prefix(1);
    const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
    text.remove_prefix(digits.size());
    return digits;
}

std::strong_ordering natural_order(std::string_view a, std::string_view b) {
    while (!a.empty() && !b.empty()) {
        if (is_digit(a[0]) && is_digit(b[0])) {
            const auto m = take_number(a);
            const auto n = take_number(b);
            if (m != n) return m.size() != n.size() ? m.size() <=> n.size() : m <=> n;
        } else {
            if (to_lower(a[0]) != to_lower(b[0])) return to_lower(a[0]) <=> to_lower(b[0]);
            a.remove_prefix(1);
            b.remove_prefix(1);
        }
    }
    return a.size() <=> b.size();
}

}  // namespace

std::string extension_of(std::string_view name) {
    const auto dot = name.rfind('.');
    return dot == std::string_view::npos ? "" : lower_case(name.substr(dot + 1));
}

bool natural_less(std::string_view a, std::string_view b) {
    const auto order = natural_order(a, b);
    return std::is_eq(order) ? a < b : std::is_lt(order);
}

}  // namespace striate::data
