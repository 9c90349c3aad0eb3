#pragma once

#include <striate/neuro/grid.hpp>

#include <string>
#include <variant>
#include <vector>

namespace striate::data {

/// Something known of each frame, such as its label.
struct FrameColumn {
    std::string name;
    std::string unit;  ///< Empty if there is none to state.
    std::variant<std::vector<Index>, std::vector<double>, std::vector<std::string>> values;
};

/// The columns for a run of frames. The first is "frame".
using FrameTable = std::vector<FrameColumn>;

}  // namespace striate::data
