#pragma once

// A bounded input, however rough, gives a response of bounded slope (Fioresi & Petkovic,
// Proposition 3.1). Slopes are in the response's unit per degree. With a zero border, the range of
// the input must include 0.

#include <striate/neuro/receptive_field.hpp>

namespace striate::neuro {

/// The input lies in [low, high].
struct Range {
    double low = 0;
    double high = 1;
};

enum class Axis { x, y };

/// The sharp constant (high − low)·(2ρ + 4r), for outer radius ρ and inner radius r. The paper's
/// πρ·(high − low) leaves out the jump at the inner circle, and is too small when r > 0.285ρ.
double lipschitz_constant(const DiscAnnulus& field, Range range = {});

/// The sharp bound between neighbouring pixels, for any kernel: ½(high − low)·Σ|ΔK| in one pixel.
double lipschitz_bound(const Taps& taps, double pixels_per_degree, Axis axis, Range range = {});

/// An input that reaches that bound between its central pixel and the next one right or down.
Field steepest_input(Context& context, const Taps& taps, double pixels_per_degree, Axis axis,
                     Range range = {});

struct Slope {
    double value = 0;
    Index frame = 0;
    Index channel = 0;
    Point position = {};  ///< Midway between the two pixels.
    Axis axis = Axis::x;
};

/// The steepest slope between neighbouring pixels of a response, and where it is.
Slope measure_lipschitz(Context& context, const Field& response);

}  // namespace striate::neuro
