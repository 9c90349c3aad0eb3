#pragma once

#include <bit>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's names

struct __half2_raw {
    unsigned short x, y;
};
using __half2 = __half2_raw;

inline __half2 __floats2half2_rn(float low, float high) {
    return {std::bit_cast<unsigned short>(static_cast<_Float16>(low)),
            std::bit_cast<unsigned short>(static_cast<_Float16>(high))};
}

inline float __low2float(__half2 pair) {
    return std::bit_cast<_Float16>(pair.x);
}

inline float __high2float(__half2 pair) {
    return std::bit_cast<_Float16>(pair.y);
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
