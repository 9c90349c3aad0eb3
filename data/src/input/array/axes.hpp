#pragma once

#include <striate/neuro/grid.hpp>

#include <span>
#include <string_view>
#include <vector>

namespace striate::data {

enum class Axis { frame, channel, y, x };

/// The meaning of each axis of an array: as `names` says, or if that is empty, as the shape shows.
/// There is one y, one x, and at most one of the others.
std::vector<Axis> axes_of(std::span<const Index> shape, std::string_view names);

}  // namespace striate::data
