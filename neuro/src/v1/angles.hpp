#pragma once

#include <striate/neuro/field.hpp>

#include <fmt/format.h>

#include <numbers>

namespace striate::neuro {

/// The layout with each channel repeated for `count` angles, evenly spaced over `period` radians.
inline Layout with_angles(const Layout& input, Index count, double period, const char* property) {
    std::vector<std::string> names;
    std::vector<double> angles;
    for (const std::string& channel : input.channels)
        for (Index j = 0; j < count; ++j) {
            angles.push_back(period * static_cast<double>(j) / static_cast<double>(count));
            names.push_back(fmt::format("{}{:g} deg",
                                        input.channel_count() > 1 ? channel + " " : "",
                                        angles.back() * 180 / std::numbers::pi));
        }
    Layout layout = input.with_channels(std::move(names));
    layout.properties = {{property, "rad", std::move(angles)}};
    return layout;
}

}  // namespace striate::neuro
