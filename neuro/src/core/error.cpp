#include <striate/neuro/error.hpp>

#include <striate/neuro/text.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace striate {
namespace {

constexpr std::size_t longest_name = 200;

/// Levenshtein's distance, blind to letter case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced =
                diagonal + (to_lower(letter) == to_lower(b[j - 1]) ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string_view closest_name(std::string_view name, std::span<const std::string> known) {
    name = name.substr(0, longest_name);
    const auto closest = std::ranges::min_element(
        known, {}, [&](const std::string& candidate) { return edit_distance(name, candidate); });
    if (closest == known.end()) return {};
    const std::size_t distance = edit_distance(name, *closest);
    if (distance > std::max<std::size_t>(2, name.size() / 3) || distance >= name.size()) return {};
    return *closest;
}

void fail_unknown(std::string_view what, std::string_view name,
                  std::span<const std::string> known) {
    constexpr std::size_t most_listed = 24;
    name = name.substr(0, longest_name);
    if (known.empty()) fail("unknown {} '{}'; there are none to choose from", what, name);
    if (const std::string_view closest = closest_name(name, known); !closest.empty())
        fail("unknown {} '{}'; did you mean '{}'?", what, name, closest);
    fail("unknown {} '{}'; choose from {}{}", what, name,
         fmt::join(known.first(std::min(known.size(), most_listed)), ", "),
         known.size() > most_listed ? " ..." : "");
}

}  // namespace striate
