// Rendered stimuli through the simulator, against the closed forms of Enroth-Cugell & Robson's
// difference of Gaussians and of Fioresi & Petkovic's disc and annulus.

#include <striate/neuro/lipschitz.hpp>

#include "lab.hpp"

namespace striate::test {
namespace {

/// G_a − weight·G_b, with G_a = exp(−r²/a²)/(πa²).
struct Dog {
    double a = 0.62;
    double b = 1.26;
    double weight = 0.85;

    [[nodiscard]] DifferenceOfGaussians field() const { return {a / sqrt2, b / sqrt2, 1, weight}; }
    [[nodiscard]] double gain(double k) const {
        return std::exp(-k * k * a * a / 4) - weight * std::exp(-k * k * b * b / 4);
    }
    [[nodiscard]] double spot(double d) const {
        return -std::expm1(-d * d / (4 * a * a)) + weight * std::expm1(-d * d / (4 * b * b));
    }
};

/// cos(k·u) + 1, oblique to the pixels.
Grating wave(double k) {
    return {.frequency = k / (2 * pi), .orientation = 0.4, .mean = 1};
}

/// The vertex of the parabola through three values around `guess`.
double summit(const std::function<double(double)>& curve, double guess, double step) {
    const double below = curve(guess - step);
    const double above = curve(guess + step);
    return guess + step * (above - below) / (2 * (2 * curve(guess) - above - below));
}

TEST_CASE("A difference of Gaussians scales a grating by its transform", "[closed forms]") {
    Lab lab;
    const Dog dog;
    const auto gain = [&](double k, double ppd) {
        return center(lab.response(dog.field(), lab.draw(wave(k), square(5.5, ppd)))) - dog.gain(0);
    };
    for (const double k : {0.0, 0.5, 3.0, 6.0}) {
        CAPTURE(k);
        CHECK_THAT(gain(k, 4), WithinAbs(dog.gain(k), 1e-6));
    }
    CHECK_THAT(dog.gain(2.043230), WithinAbs(0.507410, 5e-7));
    CHECK_THAT(summit([&](double k) { return gain(k, 4); }, 2.04, 0.02), WithinAbs(2.043230, 2e-4));
    // Once the centre's σ is a pixel or more, only rounding is left.
    for (const auto& [ppd, bound] : {std::pair{1.0, 0.06}, {2.0, 0.01}, {4.0, 1e-6}, {8.0, 1e-6}}) {
        CAPTURE(ppd);
        CHECK(std::abs(gain(2.043230, ppd) - 0.507410) < bound);
    }
}

TEST_CASE("A difference of Gaussians sums over a centred spot", "[closed forms]") {
    Lab lab;
    const Dog dog;
    const auto spot = [&](double d, double ppd) {
        return center(
            lab.response(dog.field(), lab.draw(Spot{d, {1, 0}}, square(d / 2, ppd)), Border::zero));
    };
    for (const double d : {0.5, 1.0, 3.0})
        check_convergence([&](double ppd) { return spot(d, ppd); }, dog.spot(d), {8, 16}, 0.2);
    CHECK_THAT(dog.spot(1.790869), WithinAbs(0.538758, 5e-7));
    check_convergence([&](double ppd) { return spot(1.790869, ppd); }, 0.538758, {8, 16, 32}, 0.12);
    check_convergence(
        [&](double ppd) { return summit([&](double d) { return spot(d, ppd); }, 1.8, 0.04); },
        1.790869, {8, 16, 32}, 1.2);
}

TEST_CASE("A difference of Gaussians responds to a patch of grating", "[closed forms]") {
    Lab lab;
    struct Row {
        double diameter;
        double k;
        double response;
    };
    for (const Row& row : {Row{1.5, 0, 0.2867197943}, Row{1.5, 2, 0.3401170032},
                           Row{1.5, 5, 0.4322245311}, Row{0.85, 10, 0.1313261563}}) {
        const auto measure = [&](double ppd) {
            const Grid grid = square(row.diameter / 2, ppd);
            const auto respond_to = [&](const Stimulus& stimulus) {
                return center(lab.response(Dog{0.3, 0.6, 0.9}.field(), lab.draw(stimulus, grid),
                                           Border::zero));
            };
            return respond_to(Patch{row.diameter, wave(row.k)}) - respond_to(Uniform{1});
        };
        check_convergence(measure, row.response, {8, 16, 32}, 0.2);
    }
}

TEST_CASE("A disc and annulus scales a grating by its transform", "[closed forms]") {
    Lab lab;
    constexpr double rho = 0.5;
    for (const auto& ring : {std::optional<double>{}, std::optional(0.1)})
        for (const Polarity polarity : {Polarity::on, Polarity::off}) {
            const DiscAnnulus field{rho, ring, polarity};
            const double r = rho - ring.value_or(rho - rho / sqrt2);
            const double sign = polarity == Polarity::on ? 1 : -1;
            const double uniform = sign * pi * (2 * r * r - rho * rho);
            CAPTURE(r, sign);
            // Sampling by area makes W(0) exact on any grid.
            for (const double ppd : {1.0, 4.6, 16.0})
                CHECK_THAT(center(lab.response(field, lab.draw(Uniform{1}, square(rho, ppd)))),
                           WithinAbs(uniform, 3e-7));
            for (const double k : {3.0, 8.0}) {
                const double gain = sign * 2 * pi / k * (2 * r * j1(k * r) - rho * j1(k * rho));
                const auto measure = [&](double ppd) {
                    return center(lab.response(field, lab.draw(wave(k), square(rho, ppd)))) -
                           uniform;
                };
                check_convergence(measure, gain, {8, 16, 32}, 1);
            }
        }
}

TEST_CASE("A balanced disc and annulus responds to a step", "[closed forms]") {
    Lab lab;
    constexpr double rho = 0.5;
    // The origin is `depth` inside the bright side.
    const auto profile = [&](double depth, double ppd) {
        const Edge edge{pi / 2, {1, 0, {depth, 0}}};
        return lab.response(DiscAnnulus{rho}, lab.draw(edge, strip(rho, ppd)));
    };
    CHECK_THAT(center(profile(0, 16)), WithinAbs(0, 1e-7));
    const double depth = rho / std::numbers::sqrt3;
    const auto band = [&](double a) {
        return depth * std::sqrt(a * a - depth * depth) + a * a * std::asin(depth / a);
    };
    const double height = 2 * band(rho / sqrt2) - band(rho);
    CHECK_THAT(height / (rho * rho), WithinAbs(0.3398, 5e-5));
    for (const double side : {1, -1})
        check_convergence([&](double ppd) { return center(profile(side * depth, ppd)); },
                          side * height, {16, 32, 64, 128}, 0.6);
    check_convergence([&](double ppd) { return peak(profile(0, ppd).values()); }, height,
                      {16, 64, 128}, 1.2);
    // The slope is steepest at a cusp, where the inner circle leaves the edge.
    check_convergence(
        [&](double ppd) { return measure_lipschitz(lab.context, profile(0, ppd)).value; },
        sqrt2 * rho, {16, 64, 256}, 3, 1);
}

}  // namespace
}  // namespace striate::test
