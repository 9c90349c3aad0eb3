#include "backend/cuda/packed_matrix.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/cuda/quad.hpp"

namespace striate::neuro::backend::cuda {
namespace {

constexpr int tile_rows = PackedMatrix::tile_rows;
constexpr int step_quads = PackedMatrix::step_quads;
constexpr int lanes = tile_rows / PackedMatrix::lane_rows * step_quads;

/// One quad of every row in a tile.
struct TileQuad {
    int offset = 0;
    std::array<float4, tile_rows> weights{};
};

struct Tile {
    std::vector<TileQuad> quads;  ///< Whole steps.
    std::array<float, tile_rows> peaks{};
};

Tile gather_tile(const QuadMatrix& matrix, Index first_row) {
    const Index rows = std::min<Index>(tile_rows, matrix.rows - first_row);
    Tile tile;
    for (Index index = 0; index < std::ssize(matrix.offsets); ++index) {
        TileQuad quad{.offset = matrix.offsets[index]};
        bool used = false;
        for (Index row = 0; row < rows; ++row) {
            const auto [x, y, z, w] = quad.weights[row] = matrix.weights(first_row + row, index);
            const float peak = std::max({std::abs(x), std::abs(y), std::abs(z), std::abs(w)});
            tile.peaks[row] = std::max(tile.peaks[row], peak);
            used = used || peak != 0;
        }
        if (used) tile.quads.push_back(quad);
    }
    while (tile.quads.size() % step_quads != 0)
        tile.quads.push_back({.offset = tile.quads.back().offset});
    return tile;
}

/// Appends the step that starts at `first_quad`, as operands of mma().
void append_step(const Tile& tile, Index first_quad, int part_count, std::vector<uint4>& weights) {
    const auto halves = [&](int lane, int own_row) {
        const int row = lane / step_quads * PackedMatrix::lane_rows + own_row;
        const auto [x, y, z, w] = tile.quads[first_quad + lane % step_quads].weights[row];
        const float up = Scale::for_peak(tile.peaks[row]).up;
        return Quad<Precision::exact>::of({x * up, y * up, z * up, w * up});
    };
    for (int fragment = 0; fragment < PackedMatrix::fragments; ++fragment) {
        for (int part = 0; part < part_count; ++part) {
            for (int lane = 0; lane < lanes; ++lane) {
                const uint2 upper = halves(lane, 2 * fragment).part[part];
                const uint2 lower = halves(lane, 2 * fragment + 1).part[part];
                weights.push_back({upper.x, lower.x, upper.y, lower.y});
            }
        }
    }
}

}  // namespace

PackedMatrix pack(Context& context, const QuadMatrix& matrix, Precision precision) {
    const int part_count =
        precision == Precision::exact ? parts<Precision::exact> : parts<Precision::fast>;
    std::vector<int> first_steps{0};
    std::vector<int> offsets;
    std::vector<uint4> weights;
    std::vector<float> gains;
    const auto append = [&](const Tile& tile) {
        for (const TileQuad& quad : tile.quads) offsets.push_back(quad.offset);
        for (Index quad = 0; quad < std::ssize(tile.quads); quad += step_quads)
            append_step(tile, quad, part_count, weights);
    };

    for (Index first_row = 0; first_row < matrix.rows; first_row += tile_rows) {
        const Tile tile = gather_tile(matrix, first_row);
        append(tile);
        for (const float peak : tile.peaks) gains.push_back(Scale::for_peak(peak).down);
        first_steps.push_back(static_cast<int>(offsets.size() / step_quads));
    }
    append({.quads = std::vector<TileQuad>(Index{PackedMatrix::spare_steps} * step_quads)});
    return {context.upload(first_steps), context.upload(offsets), context.upload(weights),
            context.upload(gains)};
}

}  // namespace striate::neuro::backend::cuda
