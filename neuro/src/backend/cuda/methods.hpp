#pragma once

// The ways to compute a correlation. Each estimates its cost for one plane, in instructions or in
// the time they would take, and gives `impossible` for a shape that it cannot handle.

#include <limits>

#include "backend/backend.hpp"

namespace striate::neuro::backend::cuda {

inline constexpr double impossible = std::numeric_limits<double>::infinity();

double direct_cost(const Correlation& shape);
std::unique_ptr<Filter> make_direct_filter(Context& context, const Correlation& shape,
                                           const Taps& taps);

/// The cost of one term.
double separable_cost(const Correlation& shape);
std::unique_ptr<Filter> make_separable_filter(Context& context, const Correlation& shape,
                                              const std::vector<SeparableTerm>& terms);

double tile_fft_cost(const Correlation& shape);
std::unique_ptr<Filter> make_tile_fft_filter(Context& context, const Correlation& shape,
                                             const Taps& taps);

/// The cost of the filter, and about that of the gradient.
double plane_fft_cost(const Correlation& shape);
std::unique_ptr<Filter> make_plane_fft_filter(Context& context, const Correlation& shape,
                                              const Taps& taps);
std::unique_ptr<TapGradient> make_plane_fft_tap_gradient(Context& context,
                                                         const Correlation& shape);

double direct_tap_gradient_cost(const Correlation& shape);
std::unique_ptr<TapGradient> make_direct_tap_gradient(Context& context, const Correlation& shape);

}  // namespace striate::neuro::backend::cuda
