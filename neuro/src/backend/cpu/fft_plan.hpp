#pragma once

#include <striate/neuro/grid.hpp>

#include <vector>

namespace striate::neuro::backend::cpu {

/// The passes of an in-place Cooley–Tukey FFT whose length has no prime factor above 5.
///
/// The forward transform decimates in frequency and leaves the spectrum in digit-reversed order.
/// The inverse undoes the same passes, unnormalised. A product of spectra does not care about
/// their order, so nothing is ever permuted.
struct FftPlan {
    struct Pass {
        int radix;
        Index span;                   ///< Elements between the legs of a butterfly.
        std::vector<float> twiddles;  ///< [span, radix − 1, (re, im)]
    };

    explicit FftPlan(Index points);

    /// The lengths that can be planned, in steps of `multiple`, from `least` to the first that
    /// reaches `enough`.
    static std::vector<Index> lengths(Index least, Index enough, Index multiple);
    /// Roughly the cycles that one transform spends on each vector.
    static double cost(Index points);

    Index length;
    std::vector<Pass> passes;
};

}  // namespace striate::neuro::backend::cpu
