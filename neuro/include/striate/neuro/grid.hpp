#pragma once

#include <cstdint>

namespace striate {

using Index = std::int64_t;

template <class Int>
constexpr Int ceil_div(Int value, Int divisor) {
    return (value + divisor - 1) / divisor;
}

/// Pixels, rows first.
struct Size {
    Index height = 0;
    Index width = 0;

    [[nodiscard]] constexpr Index area() const { return height * width; }
    bool operator==(const Size&) const = default;
};

/// The limits on one frame, far above real use. Anything larger is refused before it is allocated.
inline constexpr Index max_side = 32768;
inline constexpr Index max_frame_values = (Index{1} << 31) - 1;

}  // namespace striate

namespace striate::neuro {

/// A position in the visual field, in degrees. y points up.
struct Point {
    double x = 0;
    double y = 0;

    bool operator==(const Point&) const = default;
};

/// Where the pixels of a field lie. Row 0 is the top.
struct Grid {
    Size size;
    double pixels_per_degree = 32;
    Point center = {};  ///< Leaves the origin when a stride samples the image off-centre.

    [[nodiscard]] constexpr double x(Index column) const {
        return center.x + static_cast<double>(2 * column - size.width + 1) / 2 / pixels_per_degree;
    }
    [[nodiscard]] constexpr double y(Index row) const {
        return center.y - static_cast<double>(2 * row - size.height + 1) / 2 / pixels_per_degree;
    }

    /// Pixels 0, stride, 2·stride … along both axes.
    [[nodiscard]] Grid strided(Index stride) const;
    /// The means of whole blocks of pixels, from the top left.
    [[nodiscard]] Grid pooled(Index block) const;

    void validate() const;
    bool operator==(const Grid&) const = default;
};

/// What lies beyond the edge of an image `a b c`.
enum class Border {
    mirror,    ///< b a | a b c | c b
    zero,      ///< 0 0 | a b c | 0 0
    nearest,   ///< a a | a b c | c c
    periodic,  ///< b c | a b c | a b
};

}  // namespace striate::neuro
