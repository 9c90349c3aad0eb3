#pragma once

#include "backend/backend.hpp"

namespace striate::neuro::backend {

/// The backend's filter, kept within Precision::exact for a kernel that is nearly an impulse. Such
/// a kernel averages none of an FFT's rounding error away, so its dominant taps are added directly.
std::unique_ptr<Filter> make_exact_filter(Context& context, const Correlation& shape, Taps taps);

}  // namespace striate::neuro::backend
