#pragma once

// What the CUDA backend is made of. backend.hpp defines each operation.

#include "backend/backend.hpp"

namespace striate::neuro::backend::cuda {

std::unique_ptr<Filter> make_filter(Context& context, const Correlation& shape, const Taps& taps);
std::unique_ptr<TapGradient> make_tap_gradient(Context& context, const Correlation& shape);
std::unique_ptr<Bank> make_bank(Context& context, const BankDesign& design);

inline constexpr Index summary_scratch_size = 1 << 16;

/// `scratch` holds summary_scratch_size summaries.
void summarize(Context& context, const float* values, const float* weights, Index rows,
               Index length, Summary* summaries, Summary* scratch);

}  // namespace striate::neuro::backend::cuda
