#pragma once

#include "backend/cuda/launch.cuh"

namespace striate::neuro::backend::cuda {

/// Combines the values of a whole warp in a fixed order. Every lane gets the result.
template <class T, class Combine>
__device__ T across_warp(T value, Combine combine) {
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(~0U, value, distance));
    return value;
}

/// Moves `partial` into `total`, and leaves behind what rounding would have lost (Dekker, 1971).
/// Called every few terms, it keeps the error of a sum from growing with its length.
__device__ inline void settle(float& total, float& partial) {
    const float sum = total + partial;
    partial -= sum - total;
    total = sum;
}

}  // namespace striate::neuro::backend::cuda
