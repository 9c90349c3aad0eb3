// A user's own kernel, as a receptive field that is constant over each of its pixels.

#include <striate/neuro/error.hpp>
#include <striate/neuro/receptive_field.hpp>

#include <algorithm>
#include <cmath>

#include "retina/sampling.hpp"

namespace striate::neuro {
namespace {

Taps own_taps(const Kernel& kernel) {
    validate(kernel);
    return {{kernel.weights.shape[0], kernel.weights.shape[1]}, kernel.weights.values};
}

double own_grid(const Kernel& kernel) {
    if (!kernel.pixels_per_degree) fail("the kernel needs pixels_per_degree to lie in degrees");
    return *kernel.pixels_per_degree;
}

/// The share of a pixel of the kernel that falls on a pixel of the grid, along one axis.
struct Overlap {
    Index own;
    Index grid;
    double share;
};

/// `scale` is the grid's pixels in one of the kernel's.
std::vector<Overlap> overlaps(Index radius, double scale) {
    const Index reach = kernel_radius((static_cast<double>(radius) + 0.5) * scale);
    std::vector<Overlap> result;
    for (Index own = -radius; own <= radius; ++own) {
        const double from = (static_cast<double>(own) - 0.5) * scale;
        const double to = from + scale;
        for (Index grid = std::llround(from); grid <= std::llround(to); ++grid) {
            const auto center = static_cast<double>(grid);
            const double length = std::min(to, center + 0.5) - std::max(from, center - 0.5);
            if (length > 0 && std::abs(grid) <= reach)
                result.push_back({own, grid, length / scale});
        }
    }
    return result;
}

struct Resampling {
    std::vector<Overlap> rows;
    std::vector<Overlap> columns;

    Resampling(const Kernel& kernel, Size radius, double pixels_per_degree) {
        const double scale =
            pixels_per_degree / kernel.pixels_per_degree.value_or(pixels_per_degree);
        rows = overlaps(radius.height, scale);
        columns = overlaps(radius.width, scale);
    }
};

}  // namespace

void Kernel::keys(Keys& keys) {
    keys.array("weights", weights, 2).required().trainable();
    keys.number("pixels_per_degree", pixels_per_degree, Sign::positive);
}

void Kernel::check() const {
    if (weights.empty()) fail("weights must not be empty");
    if (weights.shape[0] % 2 == 0 || weights.shape[1] % 2 == 0)
        fail(
            "weights must have an odd number of rows and columns, so that there is a centre, got "
            "{} rows of {}; pad them with zeros",
            weights.shape[0], weights.shape[1]);
}

double Kernel::at(Point p) const {
    const Taps taps = own_taps(*this);
    const double density = own_grid(*this);
    const Index down = std::llround(-p.y * density);
    const Index across = std::llround(p.x * density);
    if (std::abs(down) > taps.radius().height || std::abs(across) > taps.radius().width) return 0;
    return taps.at(down, across) * density * density;
}

std::complex<double> Kernel::transform(double kx, double ky) const {
    const Taps taps = own_taps(*this);
    const double pixel = 1 / own_grid(*this);
    std::complex<double> sum = 0;
    taps.each([&](Index down, Index across) {
        const double phase = kx * static_cast<double>(across) - ky * static_cast<double>(down);
        sum += taps.at(down, across) * std::polar(1.0, phase * pixel);
    });
    const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(x) / x; };
    return sum * sinc(kx * pixel / 2) * sinc(ky * pixel / 2);
}

Taps Kernel::sample(double grid_pixels_per_degree) const {
    const Taps own = own_taps(*this);
    const Resampling map(*this, own.radius(), grid_pixels_per_degree);
    Taps taps = Taps::zeros(std::max(-map.rows.front().grid, map.rows.back().grid),
                            std::max(-map.columns.front().grid, map.columns.back().grid));
    for (const Overlap& y : map.rows)
        for (const Overlap& x : map.columns)
            taps.at(y.grid, x.grid) += y.share * x.share * own.at(y.own, x.own);
    return taps;
}

std::vector<TapDerivative> tap_derivatives(const Kernel& field, double pixels_per_degree) {
    const Taps own = own_taps(field);
    const Size radius = own.radius();
    const Resampling map(field, radius, pixels_per_degree);
    std::vector<TapDerivative> result;
    for (const Overlap& y : map.rows)
        for (const Overlap& x : map.columns)
            result.push_back({(y.own + radius.height) * own.size.width + x.own + radius.width,
                              y.grid, x.grid, y.share * x.share});
    return result;
}

Kernel resolve(Kernel field, const Wiring& wiring) {
    if (!field.pixels_per_degree) field.pixels_per_degree = wiring.input().grid.pixels_per_degree;
    return field;
}

}  // namespace striate::neuro
