#include "backend/cpu/tile_fft.hpp"

#include <limits>

namespace striate::neuro::backend::cpu {
namespace {

/// Cycles to move a vector through a tile's steps, which rise as the tile outgrows L2 and L3.
double traffic_cost(Size fft) {
    const Index kibibytes = fft.area() * 8 / 1024;
    if (kibibytes <= 600) return 32;
    return kibibytes <= 12288 ? 52 : 90;
}

/// A transform that outgrows L1 is slower too.
double transform_cost(Index length, Index lanes) {
    return FftPlan::cost(length) * (length * lanes * 8 <= Index{40} * 1024 ? 1 : 1.4);
}

}  // namespace

Tiling Tiling::choose(const Correlation& shape) {
    const Index lanes = kernels().lanes;
    const Size kernel = shape.kernel;
    const auto candidates = [&](Index taps, Index output) {
        const Index ample = std::max<Index>(8 * taps, 512);
        std::vector<std::pair<Index, double>> result;
        for (const Index length : FftPlan::lengths(taps, std::min(output + taps - 1, ample), lanes))
            result.emplace_back(length, transform_cost(length, lanes));
        return result;
    };
    const auto widths = candidates(kernel.width, shape.output.width);

    Tiling best{
        .fft = {}, .step = {}, .count = {}, .cost = std::numeric_limits<double>::infinity()};
    for (const auto& [height, down_cost] : candidates(kernel.height, shape.output.height))
        for (const auto& [width, across_cost] : widths) {
            const Size step{height - kernel.height + 1, width - kernel.width + 1};
            Tiling tiling{{height, width},
                          step,
                          {ceil_div(shape.output.height, step.height),
                           ceil_div(shape.output.width, step.width)},
                          0};
            const double valid = static_cast<double>(step.width) / static_cast<double>(width);
            const double per_vector =
                traffic_cost(tiling.fft) + (1 + valid) * down_cost + 2 * across_cost;
            constexpr double per_row = 80;
            const Index strips = width / lanes;
            tiling.cost = static_cast<double>(tiling.pairs() * height) *
                          (per_row + static_cast<double>(strips) * per_vector);
            if (tiling.cost < best.cost) best = tiling;
        }
    return best;
}

}  // namespace striate::neuro::backend::cpu
