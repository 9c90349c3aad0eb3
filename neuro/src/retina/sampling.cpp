// How the receptive fields that have a formula fall on a pixel grid.

#include "retina/sampling.hpp"

#include <striate/neuro/error.hpp>

#include <algorithm>
#include <numeric>

#include "core/coverage.hpp"

namespace striate::neuro {
namespace {

/// In σ. Beyond it lies 4e-9 of a Gaussian's mass along an axis, and 8e-8 of its second
/// derivative's.
constexpr double gaussian_reach = 6;

/// How much of a tap is the value at the pixel's centre, the rest being the mean over the pixel.
/// Values are exact for a Gaussian that the grid resolves, and the mean never aliases one that it
/// does not. The change between them is smooth, so σ (in pixels) can be trained across it.
double point_share(double sigma) {
    const double t = std::clamp((sigma - 0.6) / 0.4, 0.0, 1.0);
    return t * t * (3 - 2 * t);
}

double normal_density(double z) {
    return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
}

/// Taps of an even function of z = x/σ, given with its integral from z to infinity.
template <class Value, class Tail>
std::vector<double> profile(double sigma, Value value, Tail tail) {
    sigma = std::max(sigma, 1e-3);  // one pixel already holds all of it
    const Index radius = kernel_radius(gaussian_reach * sigma);
    const double share = point_share(sigma);
    std::vector<double> taps;
    for (Index i = -radius; i <= radius; ++i) {
        const auto x = static_cast<double>(std::abs(i));
        taps.push_back(share * value(x / sigma) / sigma +
                       (1 - share) * (tail((x - 0.5) / sigma) - tail((x + 0.5) / sigma)));
    }
    return taps;
}

std::vector<double> gaussian_profile(double sigma) {
    auto taps = profile(sigma, normal_density,
                        [](double z) { return std::erfc(z / std::numbers::sqrt2) / 2; });
    const double sum = std::reduce(taps.begin(), taps.end());
    for (double& tap : taps) tap /= sum;
    return taps;
}

/// −σ²·g″, made to sum to exactly zero.
std::vector<double> curvature_profile(double sigma) {
    auto taps = profile(
        sigma, [](double z) { return (1 - z * z) * normal_density(z); },
        [](double z) { return -z * normal_density(z); });
    const double sum = std::reduce(taps.begin(), taps.end());
    std::ranges::transform(taps, gaussian_profile(sigma), taps.begin(),
                           [&](double tap, double gaussian) { return tap - sum * gaussian; });
    return taps;
}

Taps square_for(const std::vector<double>& profile) {
    return Taps::zeros(std::ssize(profile) / 2, std::ssize(profile) / 2);
}

void add_product(Taps& taps, double weight, const std::vector<double>& column,
                 const std::vector<double>& row) {
    const Index radius = std::ssize(row) / 2;
    for (Index down = -radius; down <= radius; ++down)
        for (Index across = -radius; across <= radius; ++across)
            taps.at(down, across) += weight * column[down + radius] * row[across + radius];
}

Point position_of(double down, double across, double pixels_per_degree) {
    return {across / pixels_per_degree, -down / pixels_per_degree};
}

}  // namespace

Index kernel_radius(double pixels) {
    if (!(pixels <= max_kernel_radius))
        fail(
            "the receptive field reaches {:.6g} pixels from its centre, and the limit is {}; "
            "its sizes are in degrees",
            pixels, max_kernel_radius);
    return std::max<Index>(0, static_cast<Index>(std::ceil(pixels - 0.5)));
}

void check_nyquist(double frequency, double pixels_per_degree) {
    if (frequency > pixels_per_degree / 2 * (1 + 1e-4))
        fail("a frequency of {:.4g} cycles/deg needs at least {:.4g} pixels per degree, got {:.4g}",
             frequency, 2 * frequency, pixels_per_degree);
}

Taps DiscAnnulus::sample(double pixels_per_degree) const {
    const double outer = radius * pixels_per_degree;
    const double inner = std::max(0.0, inner_radius() * pixels_per_degree);
    const double weight = sign_of(polarity) / (pixels_per_degree * pixels_per_degree);
    Taps taps = Taps::zeros(kernel_radius(outer), kernel_radius(outer));
    taps.each([&](Index down, Index across) {
        const auto x = static_cast<double>(across);
        const auto y = static_cast<double>(down);
        taps.at(down, across) =
            weight * (2 * disc_coverage(x, y, inner) - disc_coverage(x, y, outer));
    });
    return taps;
}

Taps Gaussian::sample(double pixels_per_degree) const {
    const auto profile = gaussian_profile(sigma * pixels_per_degree);
    Taps taps = square_for(profile);
    add_product(taps, 1, profile, profile);
    return taps;
}

Taps DifferenceOfGaussians::sample(double pixels_per_degree) const {
    const auto center = gaussian_profile(center_sigma * pixels_per_degree);
    const auto surround = gaussian_profile(surround_sigma * pixels_per_degree);
    Taps taps = square_for(center.size() > surround.size() ? center : surround);
    add_product(taps, sign_of(polarity) * center_weight, center, center);
    add_product(taps, -sign_of(polarity) * surround_weight, surround, surround);
    return taps;
}

Taps LaplacianOfGaussian::sample(double pixels_per_degree) const {
    const auto gaussian = gaussian_profile(sigma * pixels_per_degree);
    const auto curvature = curvature_profile(sigma * pixels_per_degree);
    Taps taps = square_for(gaussian);
    add_product(taps, sign_of(polarity), gaussian, curvature);
    add_product(taps, sign_of(polarity), curvature, gaussian);
    return taps;
}

Taps Gabor::sample(double pixels_per_degree) const {
    check_nyquist(frequency, pixels_per_degree);
    const double finest = std::min(sigma_across, sigma_along) * pixels_per_degree;
    if (!(finest >= 0.1))
        fail("the envelope's sigma is {:.3g} pixels, and must be at least 0.1", finest);
    const auto radius = [&](double of_along, double of_across) {
        return kernel_radius(gaussian_reach * pixels_per_degree *
                             std::hypot(sigma_along * of_along, sigma_across * of_across));
    };
    const double cos = std::cos(orientation);
    const double sin = std::sin(orientation);
    Taps taps = Taps::zeros(radius(sin, cos), radius(cos, sin));

    const GaborFormula formula(*this);
    const double share = point_share(finest);
    const double pixel = 1 / pixels_per_degree;
    const auto pixel_mean = [&](Point center) {
        constexpr int steps = 16;  // midpoints at most 0.6σ apart
        double sum = 0;
        for (int i = 0; i < steps; ++i)
            for (int j = 0; j < steps; ++j)
                sum += formula({center.x + pixel * ((j + 0.5) / steps - 0.5),
                                center.y + pixel * ((i + 0.5) / steps - 0.5)});
        return sum / (steps * steps);
    };
    taps.each([&](Index down, Index across) {
        const Point p =
            position_of(static_cast<double>(down), static_cast<double>(across), pixels_per_degree);
        if (std::abs(formula.across(p)) > gaussian_reach * sigma_across + pixel ||
            std::abs(formula.along(p)) > gaussian_reach * sigma_along + pixel)
            return;
        taps.at(down, across) =
            pixel * pixel * (share * formula(p) + (share < 1 ? (1 - share) * pixel_mean(p) : 0));
    });
    return taps;
}

Taps Gabor::sample_cropped(double pixels_per_degree, Index radius) const {
    check_nyquist(frequency, pixels_per_degree);
    const GaborFormula formula(*this);
    Taps taps = Taps::zeros(radius, radius);
    // Along a row the carrier turns by a fixed angle, which spares a cosine for each tap.
    const double pixel = 1 / pixels_per_degree;
    const auto step = std::polar(1.0, formula.carrier({pixel, 0}) - phase);
    for (Index down = -radius; down <= radius; ++down) {
        const auto at = [&](Index across) {
            return position_of(static_cast<double>(down), static_cast<double>(across),
                               pixels_per_degree);
        };
        auto wave = std::polar(pixel * pixel, formula.carrier(at(-radius)));
        for (Index across = -radius; across <= radius; ++across, wave *= step)
            taps.at(down, across) = formula.envelope(at(across)) * wave.real();
    }
    return taps;
}

}  // namespace striate::neuro
