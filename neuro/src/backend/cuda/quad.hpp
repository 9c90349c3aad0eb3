#pragma once

// How floats reach the tensor cores: scaled by a power of two into the range of half precision,
// and in fours, which is one lane's share of a step along a matrix product's inner dimension.

#include <striate/neuro/context.hpp>

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <bit>

#include "backend/host_device.hpp"

namespace striate::neuro::backend::cuda {

/// `up` takes magnitudes up to `peak` to just below 2¹⁵, and `down` takes them back.
struct Scale {
    float up;
    float down;

    static STRIATE_HOST_DEVICE Scale for_peak(float peak) {
        const unsigned biased = std::bit_cast<unsigned>(peak) >> 23 & 255;
        const unsigned down = biased > 14 ? biased - 14 : 1;
        return {std::bit_cast<float>((254 - down) << 23), std::bit_cast<float>(down << 23)};
    }
};

/// The halves that stand for one float. The second is what the first left over.
template <Precision precision>
inline constexpr int parts = precision == Precision::exact ? 2 : 1;

template <Precision precision>
struct alignas(sizeof(uint2) * parts<precision>) Quad {
    uint2 part[parts<precision>];

    static STRIATE_HOST_DEVICE Quad of(float4 values) {
        Quad quad;
        for (uint2& halves : quad.part)
            halves = {take_pair(values.x, values.y), take_pair(values.z, values.w)};
        return quad;
    }

private:
    /// Rounds two floats into one word, and leaves their remainders.
    static STRIATE_HOST_DEVICE unsigned take_pair(float& low, float& high) {
        const __half2 rounded = __floats2half2_rn(low, high);
        low -= __low2float(rounded);
        high -= __high2float(rounded);
        const __half2_raw bits = rounded;
        return bits.x | unsigned{bits.y} << 16;
    }
};

}  // namespace striate::neuro::backend::cuda
