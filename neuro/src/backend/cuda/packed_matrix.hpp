#pragma once

#include <striate/neuro/context.hpp>

#include <cuda_runtime.h>

#include <functional>
#include <vector>

namespace striate::neuro::backend::cuda {

/// A matrix whose columns come in fours. Each four multiplies the Quad that lies at a given offset
/// from a pixel's own.
struct QuadMatrix {
    Index rows;
    std::vector<int> offsets;
    std::function<float4(Index row, Index quad)> weights;
};

/// A QuadMatrix in the order in which warps read it. Its rows are cut into tiles, and each tile is
/// a sequence of steps of four quads. Quads that are zero throughout a tile are left out.
struct PackedMatrix {
    static constexpr int tile_rows = 64;
    static constexpr int lane_rows = 8;  ///< Lanes 4g … 4g + 3 hold rows 8g … 8g + 7 of a tile.
    static constexpr int fragments = lane_rows / 2;  ///< Each holds two of a lane's rows.
    static constexpr int step_quads = 4;
    static constexpr int spare_steps = 2;  ///< After the last tile, for reading ahead.

    Buffer<int> first_steps;  ///< [tiles + 1]
    Buffer<int> offsets;      ///< [steps, step_quads]
    Buffer<uint4> weights;    ///< [steps, fragments, parts, lanes]
    Buffer<float> gains;      ///< [tiles, tile_rows]: undoes the scaling of each row.

    [[nodiscard]] Index tiles() const { return first_steps.size() - 1; }
};

PackedMatrix pack(Context& context, const QuadMatrix& matrix, Precision precision);

}  // namespace striate::neuro::backend::cuda
