#pragma once

// The exact share of a pixel that a shape covers. Lengths are in pixels.

#include <cmath>

#include "backend/host_device.hpp"

namespace striate::neuro {

/// The signed area of a disc on the origin, within the rectangle from the origin to (x, y).
STRIATE_HOST_DEVICE double disc_area_to(double x, double y, double radius) {
    const double a = fmin(fabs(x), radius);
    const double b = fmin(fabs(y), radius);
    double area = a * b;
    if (a * a + b * b > radius * radius) {
        // Two triangles from the origin to where the circle cuts the sides, and the sector between.
        const double cut_x = sqrt((radius - b) * (radius + b));
        const double cut_y = sqrt((radius - a) * (radius + a));
        area = (a * cut_y + b * cut_x + radius * radius * (atan2(b, cut_x) - atan2(cut_y, a))) / 2;
    }
    return (x < 0) != (y < 0) ? -area : area;
}

/// For the pixel centred at (x, y), and a disc on the origin.
STRIATE_HOST_DEVICE double disc_coverage(double x, double y, double radius) {
    // Ordering the coordinates makes the result symmetric to the last bit.
    const double a = fabs(x) > fabs(y) ? fabs(x) : fabs(y);
    const double b = fabs(x) > fabs(y) ? fabs(y) : fabs(x);
    const double near_a = a > 0.5 ? a - 0.5 : 0;
    const double near_b = b > 0.5 ? b - 0.5 : 0;
    if (near_a * near_a + near_b * near_b >= radius * radius) return 0;
    if ((a + 0.5) * (a + 0.5) + (b + 0.5) * (b + 0.5) <= radius * radius) return 1;
    return disc_area_to(a + 0.5, b + 0.5, radius) - disc_area_to(a - 0.5, b + 0.5, radius) -
           disc_area_to(a + 0.5, b - 0.5, radius) + disc_area_to(a - 0.5, b - 0.5, radius);
}

/// For a half plane whose edge lies `depth` behind the pixel's centre. Seen along the edge's normal
/// (nx, ny), a pixel is a trapezoid, with `wide` = max(|nx|, |ny|) and `narrow` the other.
STRIATE_HOST_DEVICE double half_plane_coverage(double depth, double wide, double narrow) {
    const double to_corner = (wide + narrow) / 2 - fabs(depth);
    const double ramp = to_corner * to_corner / (2 * wide * narrow);
    const double flat = (to_corner - narrow / 2) / wide;
    const double outside = to_corner <= 0 ? 0 : (to_corner < narrow ? ramp : flat);
    return depth > 0 ? 1 - outside : outside;
}

}  // namespace striate::neuro
