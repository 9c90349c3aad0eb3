#include <striate/neuro/lipschitz.hpp>

#include <striate/neuro/error.hpp>

#include <cmath>

namespace striate::neuro {
namespace {

double width_of(Range range) {
    if (!(range.low <= range.high))
        fail("a range must not end below its start, got [{}, {}]", range.low, range.high);
    return range.high - range.low;
}

/// ΔK: the kernel of the next pixel along `axis`, less that of this one.
Taps step_difference(const Taps& taps, Axis axis) {
    Taps difference = Taps::zeros(taps.radius().height + 1, taps.radius().width + 1);
    taps.each([&](Index down, Index across) {
        difference.at(down, across) -= taps.at(down, across);
        difference.at(down + (axis == Axis::y ? 1 : 0), across + (axis == Axis::x ? 1 : 0)) +=
            taps.at(down, across);
    });
    return difference;
}

}  // namespace

// A unit jump across a circle of radius a varies by 4a along any direction, and K jumps by 2 at r
// and by 1 at ρ. ΔK sums to zero, so only half the input's range counts.
double lipschitz_constant(const DiscAnnulus& field, Range range) {
    validate(field);
    return width_of(range) * (2 * field.radius + 4 * field.inner_radius());
}

double lipschitz_bound(const Taps& taps, double pixels_per_degree, Axis axis, Range range) {
    return width_of(range) / 2 * step_difference(taps, axis).absolute_sum() * pixels_per_degree;
}

Field steepest_input(Context& context, const Taps& taps, double pixels_per_degree, Axis axis,
                     Range range) {
    const double width = width_of(range);
    const Taps difference = step_difference(taps, axis);
    std::vector<float> input;
    input.reserve(difference.values.size());
    for (const double weight : difference.values)
        input.push_back(static_cast<float>(range.low + (weight > 0 ? width : 0)));
    return Field::from(context, Layout::image({difference.size, pixels_per_degree}), input);
}

Slope measure_lipschitz(Context& context, const Field& response) {
    const Field host = response.on_host(context);
    const Grid& grid = host.grid();
    const auto [height, width] = grid.size;
    Slope steepest;
    for (Index plane = 0; plane < host.frames() * host.channels(); ++plane) {
        const float* values = host.data() + plane * height * width;
        const auto compare = [&](Index row, Index column, Index down, Index across, Axis axis) {
            const double slope = grid.pixels_per_degree *
                                 std::abs(double{values[(row + down) * width + column + across]} -
                                          values[row * width + column]);
            if (slope > steepest.value)
                steepest = {slope,
                            plane / host.channels(),
                            plane % host.channels(),
                            {(grid.x(column) + grid.x(column + across)) / 2,
                             (grid.y(row) + grid.y(row + down)) / 2},
                            axis};
        };
        for (Index row = 0; row < height; ++row)
            for (Index column = 0; column < width; ++column) {
                if (column + 1 < width) compare(row, column, 0, 1, Axis::x);
                if (row + 1 < height) compare(row, column, 1, 0, Axis::y);
            }
    }
    return steepest;
}

}  // namespace striate::neuro
