#pragma once

#include <striate/neuro/grid.hpp>

#include <functional>
#include <vector>

namespace striate::data {

/// Chooses `limit` of the items [0, count), in order: the first of each class, in numbers as equal
/// as the classes' sizes allow.
std::vector<Index> spread_over_classes(Index count, const std::function<Index(Index)>& label_of,
                                       Index limit);

}  // namespace striate::data
