// The orientation bundle: Z(θ)F, the section Θ with its regular set, and curvature.

#include <striate/neuro/model.hpp>
#include <striate/neuro/v1.hpp>

#include "lab.hpp"

namespace striate::test {
namespace {

Responses bundle(Lab& lab, const Field& stimulus, const Orientation& stage = {}) {
    return lab.run(Pathway().add("v1", stage), stimulus);
}

Index regular_points(const Responses& responses) {
    return std::ranges::count_if(responses.at("v1", "theta").values(),
                                 [](float theta) { return !std::isnan(theta); });
}

TEST_CASE("Theta runs along level lines with the brighter side on the left", "[orientation]") {
    Lab lab;
    struct Ramp {
        double fx;
        double fy;
        double theta;
    };
    for (const Ramp& ramp : {Ramp{0, 1, 0}, Ramp{1, 0, -pi / 2}, Ramp{0, -1, pi},
                             Ramp{-1, 0, pi / 2}, Ramp{3, -4, std::atan2(-3, -4)}}) {
        CAPTURE(ramp.fx, ramp.fy);
        const Responses result = bundle(lab, lab.sample({{3, 5}, 4}, [&](double x, double y) {
            return ramp.fx * x + ramp.fy * y;
        }));
        CHECK(angle_between(center(result.at("v1", "theta")), ramp.theta) < 1e-6);
        CHECK_THAT(center(result.at("v1", "magnitude")),
                   WithinRel(std::hypot(ramp.fx, ramp.fy), 1e-6));
        CHECK_THAT(center(result.at("v1", "curvature")), WithinAbs(0, 1e-6));
        for (int j = 0; j < 8; ++j)
            CHECK_THAT(
                center(result.at("v1"), j),
                WithinAbs(-std::sin(j * pi / 4) * ramp.fx + std::cos(j * pi / 4) * ramp.fy, 2e-6));
    }
}

TEST_CASE("Theta converges on a grating to fourth order", "[orientation]") {
    Lab lab;
    const auto theta = [&](double ppd) {
        const Grating grating{.frequency = 1, .orientation = 0.4, .phase = -pi / 2};
        return center(bundle(lab, lab.draw(grating, {{3, 3}, ppd})).at("v1", "theta"));
    };
    check_convergence(theta, 0.4, {4, 8, 16}, 3, 4);
}

TEST_CASE("On the rim of Fig. 3's disc, Theta is the polar angle less a right angle",
          "[orientation]") {
    Lab lab;
    for (const double polar : {0.0, 0.4, 3 * pi / 4, -2.0}) {
        CAPTURE(polar);
        const auto on_rim = [&](double ppd) {
            const Grid window{{3, 3}, ppd, {5 * std::cos(polar), 5 * std::sin(polar)}};
            return bundle(lab, lab.draw(DarkDisc{}, window));
        };
        CHECK(angle_between(center(on_rim(100).at("v1", "theta")), polar - pi / 2) < 1e-4);
        check_convergence([&](double ppd) { return center(on_rim(ppd).at("v1", "magnitude")); }, 10,
                          {50, 100, 200, 400}, 1400);
        CHECK_THAT(center(on_rim(200).at("v1", "curvature")), WithinAbs(-1.0 / 5, 2e-3));
    }
}

TEST_CASE("Fig. 3's panels peak on the rim and are two pairs of negatives", "[orientation]") {
    Lab lab;
    const Grid grid = square(8, 4);
    const Responses result = bundle(lab, lab.draw(DarkDisc{}, grid));
    const Field& z = result.at("v1");
    CHECK(std::isfinite(peak(z.values())));
    CHECK(std::isfinite(peak(result.at("v1", "magnitude").values())));
    CHECK(std::isnan(center(result.at("v1", "theta"))));
    for (const int j : {1, 3, 5, 7}) {
        const auto panel = z.plane(0, j);
        Values negative(panel.size());
        std::ranges::transform(z.plane(0, (j + 4) % 8), negative.begin(), std::negate{});
        CHECK(largest_difference(panel, negative) < 1e-6);
        const Index best = std::ranges::max_element(panel) - panel.begin();
        const Point p{grid.x(best % grid.size.width), grid.y(best / grid.size.width)};
        CHECK_THAT(std::hypot(p.x, p.y), WithinAbs(5, 0.25));
        CHECK(angle_between(std::atan2(p.y, p.x), j * pi / 4 + pi / 2) < 0.2);
    }
    // Far beyond where the power overflows, even in float64.
    const Field wide = lab.draw(DarkDisc{}, square(400, 0.02)).on_host(lab.context);
    CHECK(center(wide) == -1);
    CHECK(peak(wide.values()) == 1);
}

TEST_CASE("A level circle has curvature 1/r, positive around a bright spot", "[orientation]") {
    Lab lab;
    for (const double sign : {1, -1})
        for (const double r : {0.5, 1.5}) {
            const auto curvature = [&](double ppd) {
                const Field bump = lab.sample(
                    {{3, 3}, ppd, {0.6 * r, -0.8 * r}},
                    [&](double x, double y) { return sign * std::exp(-(x * x + y * y) / 2); });
                return center(bundle(lab, bump).at("v1", "curvature"));
            };
            check_convergence(curvature, sign / r, {2, 4, 8, 16}, 0.6);
        }
}

TEST_CASE("Uniform light has no regular points at any level", "[orientation]") {
    Lab lab;
    const Pathway pathway = preset("fioresi").pathway;
    for (const double level : {0.0, 1e-6, 0.18, 0.5, 1.0, 255.0, 1e4, -3.0})
        for (const Grid& grid : {Grid{{37, 41}, 32}, Grid{{24, 24}, 11}, Grid{{50, 70}, 90}}) {
            CAPTURE(level, grid.pixels_per_degree);
            CHECK(regular_points(lab.run(pathway, lab.draw(Uniform{level}, grid))) == 0);
        }
}

TEST_CASE("The regular set does not depend on the scale of the light", "[orientation]") {
    Lab lab;
    const Pathway pathway = preset("fioresi").pathway;
    const Grid grid{{9, 61}, 32};
    const auto section = [&](double scale) {
        return lab.run(pathway, lab.draw(Edge{pi / 2, {scale, scale / 2}}, grid));
    };
    const Responses plain = section(1);
    CHECK(regular_points(plain) > 16 * grid.size.height);
    CHECK(regular_points(plain) < 34 * grid.size.height);
    for (const double scale : {1e-6, 1e4, 1e-12, 1e15}) {
        CAPTURE(scale);
        const Responses scaled = section(scale);
        CHECK(std::ranges::equal(plain.at("v1", "theta").values(),
                                 scaled.at("v1", "theta").values(),
                                 [](float a, float b) { return std::isnan(a) == std::isnan(b); }));
        CHECK_THAT(center(scaled.at("v1", "magnitude")),
                   WithinRel(scale * center(plain.at("v1", "magnitude")), 1e-5));
    }
}

TEST_CASE("Faint gradients are regular unless a threshold excludes them", "[orientation]") {
    Lab lab;
    // A quarter of one step of an 8-bit image.
    const Edge faint{0.4, {0.501, 0.5}};
    const Responses behind = lab.run(preset("fioresi").pathway, lab.draw(faint, square(0.5, 32)));
    CHECK(angle_between(center(behind.at("v1", "theta")), 0.4) < 0.02);

    const Field ramp = lab.sample({{5, 5}, 10}, [](double, double y) { return 1 + 1e-3 * y; });
    CHECK(regular_points(bundle(lab, ramp)) == 25);
    // The mirror halves the slope in the top and bottom rows.
    CHECK(regular_points(bundle(lab, ramp, {.threshold = 7e-4})) == 15);
    CHECK(regular_points(bundle(lab, ramp, {.threshold = 2e-3})) == 0);
}

}  // namespace
}  // namespace striate::test
