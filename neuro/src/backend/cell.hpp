#pragma once

#include <cmath>

#include "backend/host_device.hpp"

namespace striate::neuro::backend {

/// A V1 cell's response to its two linear filters.
STRIATE_HOST_DEVICE float cell_response(bool complex, float q0, float q1) {
    if (complex) return sqrtf(q0 * q0 + q1 * q1);
    return q0 <= 0 ? 0 : q0;  // NaN passes through
}

/// ∂response/∂q0 = q0·slope and ∂response/∂q1 = q1·slope for both kinds of cell, if a simple cell's
/// q1 is zero. The kink at zero passes no gradient.
STRIATE_HOST_DEVICE float cell_slope(bool complex, float q0, float q1) {
    const float response = cell_response(complex, q0, q1);
    return response > 1e-18F ? 1 / response : 0;
}

}  // namespace striate::neuro::backend
