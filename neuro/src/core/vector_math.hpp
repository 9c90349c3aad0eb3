#pragma once

// Elementary functions without branches or calls, so that a loop over pixels vectorises. Each is a
// range reduction and a Taylor series that is accurate to float32's last bits.

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "backend/host_device.hpp"

namespace striate::neuro {

/// c[0] + c[1]·x + c[2]·x² + …
template <class... Rest>
STRIATE_HOST_DEVICE float polynomial(float x, float first, Rest... rest) {
    if constexpr (sizeof...(rest) == 0)
        return first;
    else
        return first + x * polynomial(x, rest...);
}

/// NaN passes through, so that an overflow upstream is not taken for silence.
STRIATE_HOST_DEVICE float positive_part(float x) {
    return x <= 0 ? 0 : x;
}

/// cos(2π·t) for |t| ≤ ½.
STRIATE_HOST_DEVICE float cos_turns(float t) {
    const float x = 2 * std::numbers::pi_v<float> * (0.25F - fabsf(t));
    const float sine = x * polynomial(x * x, 1, -1.F / 6, 1.F / 120, -1.F / 5040, 1.F / 362880,
                                      -1.F / 39916800.F, 1.F / 6227020800.F);
    return sine > 1 ? 1 : (sine < -1 ? -1 : sine);
}

/// ln x for a positive, normal x = m·2^e, with m in [1/√2, √2) and ln m = 2·artanh((m−1)/(m+1)).
STRIATE_HOST_DEVICE float log_positive(float x) {
    constexpr std::int32_t root_half = 0x3F3504F3;
    const std::int32_t shifted = std::bit_cast<std::int32_t>(x) - root_half;
    const auto m = std::bit_cast<float>((shifted & 0x7FFFFF) + root_half);
    const float s = (m - 1) / (m + 1);
    return static_cast<float>(shifted >> 23) * std::numbers::ln2_v<float> +
           2 * s * polynomial(s * s, 1, 1.F / 3, 1.F / 5, 1.F / 7, 1.F / 9);
}

/// atan2(y, x) in (−π, π]. NaN if both are zero.
STRIATE_HOST_DEVICE float angle_of(float x, float y) {
    constexpr float pi = std::numbers::pi_v<float>;
    const bool steep = fabsf(y) > fabsf(x);
    const float small = steep ? fabsf(x) : fabsf(y);
    const float large = steep ? fabsf(y) : fabsf(x);
    const bool past_eighth = small > 0.41421356F * large;  // tan(π/8)
    const float t = (past_eighth ? small - large : small) / (past_eighth ? small + large : large);
    float angle =
        (past_eighth ? pi / 4 : 0) + t * polynomial(t * t, 1, -1.F / 3, 1.F / 5, -1.F / 7, 1.F / 9,
                                                    -1.F / 11, 1.F / 13, -1.F / 15);
    angle = steep ? pi / 2 - angle : angle;
    angle = x < 0 ? pi - angle : angle;
    return y < 0 ? -angle : angle;
}

}  // namespace striate::neuro
