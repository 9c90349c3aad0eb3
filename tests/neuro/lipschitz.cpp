#include <striate/neuro/lipschitz.hpp>

#include "lab.hpp"

namespace striate::test {
namespace {

/// For ρ = 1 and inputs in [0, 1]: the worst difference quotient at each of `distances`.
struct Quotients {
    double inner;
    double constant;
    double worst[4];

    [[nodiscard]] DiscAnnulus field() const { return {1, 1 - inner}; }
};
constexpr double distances[] = {0.1, 0.5, 1, 2};
constexpr Quotients table[] = {{0.5, 4, {3.9958, 3.8922, 2.6148, 1.5708}},
                               {1 / sqrt2, 2 + 2 * sqrt2, {4.8252, 3.8965, 2.6744, 1.5708}},
                               {0.9, 5.6, {5.5973, 2.8914, 2.2771, 1.5708}}};

TEST_CASE("The grid's bound converges to the sharp constant", "[lipschitz]") {
    for (const Quotients& row : table) {
        CHECK_THAT(lipschitz_constant(row.field()), WithinAbs(row.constant, 1e-12));
        for (const Axis axis : {Axis::x, Axis::y})
            check_convergence(
                [&](double ppd) { return lipschitz_bound(row.field().sample(ppd), ppd, axis); },
                row.constant, {32, 64, 128}, 0.5);
    }
    CHECK_THAT(lipschitz_constant({.radius = 0.25}, {-1, 2}), WithinRel(4.828 * 0.25 * 3, 1e-4));
    CHECK_THROWS_WITH(lipschitz_constant({.radius = 1}, {1, 0}), ContainsSubstring("[1, 0]"));
}

TEST_CASE("The worst input gives the tabulated difference quotients", "[lipschitz]") {
    Lab lab;
    for (const Quotients& row : table)
        for (std::size_t i = 0; i < std::size(distances); ++i) {
            const double d = distances[i];
            const DiscAnnulus field = row.field();
            // The two cells stand at x = 0 and x = d.
            const auto simulated = [&](double ppd) {
                const Index radius = std::llround(ppd);
                const Index shift = std::llround(d * ppd);
                const Grid grid{{2 * radius + 1, 2 * radius + 1 + shift}, ppd, {d / 2, 0}};
                const Taps taps = field.sample(ppd);
                const auto weight = [&](double x, double y) {
                    const Index across = std::llround(x * ppd);
                    return std::abs(across) > radius ? 0 : taps.at(std::llround(y * ppd), across);
                };
                const Field input = lab.sample(grid, [&](double x, double y) {
                    return weight(x - d, y) > weight(x, y) ? 1 : 0;
                });
                const Field response = lab.response(field, input, Border::zero);
                return (response.at(0, 0, radius, radius + shift) -
                        response.at(0, 0, radius, radius)) /
                       d;
            };
            CAPTURE(row.inner, d);
            check_convergence(simulated, row.worst[i], {20, 40}, 9, 1);

            // The table's own digits, by the midpoint rule over the upper half plane.
            constexpr int steps = 300;
            double sum = 0;
            for (int j = 0; j < steps; ++j)
                for (int k = -steps; k < 3 * steps; ++k) {
                    const Point p{(k + 0.5) / steps, (j + 0.5) / steps};
                    sum += std::abs(field.at({p.x - d, p.y}) - field.at(p));
                }
            CHECK_THAT(sum / (steps * steps) / d, WithinRel(row.worst[i], 1e-3));
        }
}

template <class T>
void check_bound(Lab& lab, const T& field) {
    constexpr double ppd = 8;
    constexpr Range range{-0.5, 2};
    const Taps taps = field.sample(ppd);
    CAPTURE(T::kind);
    double bound = 0;
    for (const Axis axis : {Axis::x, Axis::y}) {
        const Field input = steepest_input(lab.context, taps, ppd, axis, range);
        const Values light = lab.values(input);
        CHECK(std::ranges::min(light) == range.low);
        CHECK(std::ranges::max(light) == range.high);
        const Field response = lab.response(field, input);
        const Size size = response.grid().size;
        const double next = response.at(0, 0, size.height / 2 + (axis == Axis::y ? 1 : 0),
                                        size.width / 2 + (axis == Axis::x ? 1 : 0));
        const double along_axis = lipschitz_bound(taps, ppd, axis, range);
        CHECK_THAT((next - center(response)) * ppd, WithinRel(along_axis, 1e-5));
        bound = std::max(bound, along_axis);
    }
    const Layout layout = Layout::image({{17, 23}, ppd});
    for (const Border border : borders) {
        Values light = random_values(4 * layout.frame_values(), 5, range.low, range.high);
        // Half of the frames take only the extremes, which is the rougher case.
        for (float& value : std::span(light).first(light.size() / 2))
            value = static_cast<float>(value > 0.75 ? range.high : range.low);
        const Field response = lab.response(field, Field::from(lab.context, layout, light), border);
        const double slope = measure_lipschitz(lab.context, response).value;
        CHECK(slope <= bound * (1 + 1e-6));
        CHECK(slope > bound / 10);
    }
}

TEST_CASE("The bound holds on random inputs and is reached by the steepest", "[lipschitz]") {
    Lab lab;
    check_bound(lab, DiscAnnulus{0.6});
    check_bound(lab, DiscAnnulus{0.6, 0.3, Polarity::off});
    check_bound(lab, Gaussian{0.2});
    check_bound(lab, DifferenceOfGaussians{0.1, 0.25});
    check_bound(lab, LaplacianOfGaussian{0.2});
    check_bound(lab, Gabor{1.5, 0.2, 0.3, 0.4, 1});
    check_bound(lab, Kernel{random_array({3, 5}, 1)});
}

TEST_CASE("A bounded input exceeds the paper's constant but not the sharp one", "[lipschitz]") {
    Lab lab;
    const DiscAnnulus field{0.5};
    const Field input = steepest_input(lab.context, field.sample(32), 32, Axis::x);
    const Slope slope = measure_lipschitz(lab.context, respond(lab.context, field, input));
    CHECK(slope.value > 1.5 * pi * field.radius);
    CHECK(slope.value <= lipschitz_constant(field));
    CHECK(slope.position == Point{0.5 / 32, 0});
}

TEST_CASE("The measured slope comes with its place", "[lipschitz]") {
    Lab lab;
    const Layout layout = Layout::image({{3, 4}, 2}, 2);
    Values values(2 * layout.frame_values());
    const Field host(values.data(), Device::cpu, layout, 2);
    host.at(1, 1, 0, 3) = -3;
    host.at(1, 1, 1, 3) = 2;
    const Slope slope = measure_lipschitz(lab.context, Field::from(lab.context, layout, values));
    CHECK(slope.value == 10);
    CHECK(slope.frame == 1);
    CHECK(slope.channel == 1);
    CHECK(slope.axis == Axis::y);
    CHECK(slope.position == Point{0.75, 0.25});
}

}  // namespace
}  // namespace striate::test
