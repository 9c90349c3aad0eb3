#pragma once

#include "backend/cpu/kernels.hpp"

namespace striate::neuro::backend::cpu {

/// Cells that fill the lanes of one inverse FFT, and read the same input channels.
struct CellGroup {
    std::vector<Index> channels;
    LaneCells lanes;
    /// The filter in each lane's real and imaginary part, or null. It is divided by `lanes.scale`.
    std::array<std::array<const std::vector<ChannelTaps>*, max_lanes>, 2> filters = {};
};

std::vector<CellGroup> group_cells(const BankDesign& design);

/// Overlap-save tiles, measured in output pixels.
struct BankTiling {
    Size fft;
    Size step;
    Size count;

    /// The cheapest tiling.
    static BankTiling choose(const BankDesign& design);
};

}  // namespace striate::neuro::backend::cpu
