#pragma once

#include <striate/neuro/grid.hpp>

#include <cstddef>
#include <vector>

namespace striate::neuro {

/// The largest distance, in pixels, from a kernel's centre to its edge.
inline constexpr Index max_kernel_radius = 4096;

/// A receptive field on a pixel grid: the weight of each pixel around a central one. Row 0 is the
/// top. The weights include the pixel's area, so their sum is the field's integral.
struct Taps {
    Size size;  ///< Odd along both axes.
    std::vector<double> values;

    /// Zeros that reach this many pixels from the centre.
    static Taps zeros(Index radius_down, Index radius_across);

    [[nodiscard]] Size radius() const { return {size.height / 2, size.width / 2}; }
    /// The weight `down` rows below and `across` columns to the right of the centre.
    double& at(Index down, Index across) { return values[offset(down, across)]; }
    [[nodiscard]] double at(Index down, Index across) const { return values[offset(down, across)]; }

    [[nodiscard]] double sum() const;
    [[nodiscard]] double absolute_sum() const;

    /// Calls visit(down, across) for every tap, in reading order.
    template <class Visit>
    void each(Visit visit) const {
        for (Index down = -size.height / 2; down <= size.height / 2; ++down)
            for (Index across = -size.width / 2; across <= size.width / 2; ++across)
                visit(down, across);
    }

private:
    [[nodiscard]] std::size_t offset(Index down, Index across) const {
        return static_cast<std::size_t>((down + size.height / 2) * size.width + across +
                                        size.width / 2);
    }
};

}  // namespace striate::neuro
