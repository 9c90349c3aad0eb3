#pragma once

// A bank as matrices. Each linear filter is a row, and a quad is a square of 2×2 taps.

#include <vector>

#include "backend/backend.hpp"
#include "backend/cuda/packed_matrix.hpp"

namespace striate::neuro::backend::cuda {

/// Where the 2×2 squares of the extended input start. Under an even stride they need not overlap.
struct QuadGrid {
    int spacing;
    Size size;

    explicit QuadGrid(const BankDesign& design);
};

/// Rows come in pairs: the two filters of a complex cell, or two simple cells. The cells of a tile
/// read the same channels, so its products with the other channels are never computed. Refers to
/// the design, as its matrices do.
class BankLayout {
public:
    static constexpr int no_cell = -1;

    explicit BankLayout(const BankDesign& design);

    /// The cell of each row, in whole tiles.
    [[nodiscard]] const std::vector<int>& cells() const { return cells_; }
    /// From quads of the input, [channel, QuadGrid::size], to the filters' responses.
    [[nodiscard]] QuadMatrix forward() const;
    /// From quads of the responses' gradients, [row / 4, output], to the gradient of each output
    /// pixel's patch, [channel, kernel, kernel].
    [[nodiscard]] QuadMatrix backward() const;

private:
    [[nodiscard]] float weight(Index row, Index channel, Index y, Index x) const;

    const BankDesign& design_;
    std::vector<int> cells_;
};

}  // namespace striate::neuro::backend::cuda
