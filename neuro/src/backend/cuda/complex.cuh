#pragma once

// Complex arithmetic on float2, and Fourier transforms short enough to stay in registers.

#include <cuda_runtime.h>

namespace striate::neuro::backend::cuda {

enum class Direction { forward, inverse };

__device__ inline float2 times(float2 a, float2 b) {
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

__device__ inline float2 conjugate(float2 a) {
    return {a.x, -a.y};
}

/// Multiplies by a twiddle factor of the forward transform, or undoes that.
template <Direction direction>
__device__ float2 twiddled(float2 value, float2 factor) {
    return times(value, direction == Direction::forward ? factor : conjugate(factor));
}

/// Twiddles by exp(−2πi·k/32), for a k below 16 that is known once loops are unrolled.
template <Direction direction>
__device__ __forceinline__ float2 turned(float2 value, int k) {
    constexpr float cosines[] = {1.0F,          0.9807852804F, 0.9238795325F,
                                 0.8314696123F, 0.7071067812F, 0.5555702330F,
                                 0.3826834324F, 0.1950903220F, 0.0F};
    if (k >= 8) {
        value =
            direction == Direction::forward ? float2{value.y, -value.x} : float2{-value.y, value.x};
        k -= 8;
    }
    return k == 0 ? value : twiddled<direction>(value, {cosines[k], -cosines[8 - k]});
}

/// The unnormalised transform, with input and output in natural order.
template <Direction direction, int length>
__device__ __forceinline__ void fft(float2 (&values)[length]) {
    static_assert(32 % length == 0);
    if constexpr (length > 1) {
        constexpr int half = length / 2;
        float2 even[half];
        float2 odd[half];
#pragma unroll
        for (int i = 0; i < length; i += 2) {
            even[i / 2] = values[i];
            odd[i / 2] = values[i + 1];
        }
        fft<direction>(even);
        fft<direction>(odd);
#pragma unroll
        for (int k = 0; k < half; ++k) {
            const float2 term = turned<direction>(odd[k], k * 32 / length);
            values[k] = {even[k].x + term.x, even[k].y + term.y};
            values[k + half] = {even[k].x - term.x, even[k].y - term.y};
        }
    }
}

template <Direction direction, int height, int width>
__device__ __forceinline__ void fft(float2 (&values)[height][width]) {
#pragma unroll
    for (int y = 0; y < height; ++y) fft<direction>(values[y]);
#pragma unroll
    for (int x = 0; x < width; ++x) {
        float2 column[height];
#pragma unroll
        for (int y = 0; y < height; ++y) column[y] = values[y][x];
        fft<direction>(column);
#pragma unroll
        for (int y = 0; y < height; ++y) values[y][x] = column[y];
    }
}

}  // namespace striate::neuro::backend::cuda
