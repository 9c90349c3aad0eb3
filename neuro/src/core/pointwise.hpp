#pragma once

// Small operations on device arrays that several stages share.

#include <striate/neuro/stage.hpp>

#include "backend/backend.hpp"

namespace striate::neuro {

void fill(Context& context, float* values, Index count, float value);
/// sum ← sum + term
void add_to(Context& context, float* sum, const float* term, Index count);

void set_clock(Context& context, Clock* clock, Clock value);
void advance_clock(Context& context, Clock* clock, Index frames);

/// peaks[i] ← the largest magnitude in summaries[i]
void peaks_of(Context& context, const backend::Summary* summaries, float* peaks, Index count);
/// *total ← scale·Σ summaries[i].sum
void total_of(Context& context, const backend::Summary* summaries, Index count, double scale,
              float* total);

}  // namespace striate::neuro
