#pragma once

#include <algorithm>

#include "backend/cuda/divisor.cuh"
#include "backend/cuda/launch.cuh"

namespace striate::neuro::backend::cuda {

/// Numbers the pixels straight through rows and planes, so that every shape fills its warps.
template <class Formula>
struct ForEach {
    static constexpr int threads = 256;
    static constexpr int block_pixels = 4 * threads;

    Formula formula;
    Index first_plane;
    int pixels;
    Divisor height;
    Divisor width;

    __device__ void operator()() const {
        const int first = block_index() * block_pixels;
        const int count = min(block_pixels, pixels - first);
        for (int pixel = thread_index(); pixel < count; pixel += threads) {
            const auto [line, column] = width.divide(first + pixel);
            const auto [plane, row] = height.divide(line);
            formula(first_plane + plane, row, column);
        }
    }
};

/// Calls formula(Index plane, int row, int column) for every pixel. A plane has from one to
/// max_frame_values of them.
template <class Formula>
void for_each(Context& context, Index planes, Size size, const Formula& formula) {
    using Kernel = ForEach<Formula>;
    const Index launch_planes = std::max<Index>(1, max_frame_values / size.area());
    for (Index first = 0; first < planes; first += launch_planes) {
        const Index pixels = std::min(launch_planes, planes - first) * size.area();
        launch(context, ceil_div<Index>(pixels, Kernel::block_pixels),
               Kernel{formula, first, static_cast<int>(pixels), Divisor(size.height),
                      Divisor(size.width)});
    }
}

}  // namespace striate::neuro::backend::cuda
