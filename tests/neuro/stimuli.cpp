#include <striate/neuro/model.hpp>

#include "lab.hpp"

namespace striate::test {
namespace {

/// The number of regions of `inside` pixels that touch along their sides.
int count_regions(const Field& field, const std::function<bool(float)>& inside) {
    const Size size = field.grid().size;
    std::vector<bool> seen(size.area());
    int regions = 0;
    for (Index start = 0; start < size.area(); ++start) {
        if (seen[start] || !inside(field.data()[start])) continue;
        ++regions;
        for (std::vector<Index> open{start}; !open.empty();) {
            const Index i = open.back();
            open.pop_back();
            if (i < 0 || i >= size.area() || seen[i] || !inside(field.data()[i])) continue;
            seen[i] = true;
            open.insert(open.end(), {i - size.width, i + size.width});
            if (i % size.width > 0) open.push_back(i - 1);
            if (i % size.width + 1 < size.width) open.push_back(i + 1);
        }
    }
    return regions;
}

TEST_CASE("Shapes have their area and their place on any grid", "[stimuli]") {
    Lab lab;
    const Placement placement{1, 0, {0.3, -0.2}};
    struct Shape {
        Stimulus stimulus;
        double area;
    };
    for (const Shape& shape :
         {Shape{Spot{1.3, placement}, pi * 1.69 / 4}, Shape{Annulus{0.7, 1.3, placement}, pi * 0.3},
          Shape{Bar{1.4, 0.3, 0, placement}, 0.42}, Shape{Bar{1.4, 0.3, 0.6, placement}, 0.42},
          Shape{DottedFigure{1.6, 12, 0.3, placement}, 12 * pi * 0.09 / 4}})
        for (const Grid& grid : {Grid{{13, 14}, 4}, Grid{{50, 53}, 17}}) {
            const Values light = lab.values(lab.draw(shape.stimulus, grid));
            const double pixel = 1 / (grid.pixels_per_degree * grid.pixels_per_degree);
            double area = 0;
            Point sum;
            for (Index i = 0; i < grid.size.area(); ++i) {
                area += pixel * light[i];
                sum.x += pixel * light[i] * grid.x(i % grid.size.width);
                sum.y += pixel * light[i] * grid.y(i / grid.size.width);
            }
            CAPTURE(shape.stimulus.index(), grid.pixels_per_degree);
            // Only the corners of an oblique bar are approximate.
            const auto* bar = std::get_if<Bar>(&shape.stimulus);
            CHECK_THAT(area,
                       WithinAbs(shape.area,
                                 bar != nullptr && bar->orientation != 0 ? 0.05 * pixel : 1e-6));
            CHECK(std::hypot(sum.x / area - 0.3, sum.y / area + 0.2) <
                  0.1 / grid.pixels_per_degree);
        }
}

TEST_CASE("An orientation runs along the stripe, bar or edge, anticlockwise with y up",
          "[stimuli]") {
    Lab lab;
    const Grid grid{{3, 3}, 1};
    const auto check = [&](const Stimulus& stimulus, const Values& expected) {
        CHECK(largest_difference(lab.values(lab.draw(stimulus, grid)), expected) < 1e-6);
    };
    check(Edge{0, {1, 0}}, {1, 1, 1, 0.5, 0.5, 0.5, 0, 0, 0});
    check(Edge{pi / 4, {1, 0}}, {1, 1, 0.5, 1, 0.5, 0, 0.5, 0, 0});
    check(Edge{pi / 2, {1, 0, {0.25, 0}}}, {1, 0.75, 0, 1, 0.75, 0, 1, 0.75, 0});
    check(Bar{10, sqrt2, pi / 4, {1, 0}}, {0, 0.5, 1, 0.5, 1, 0.5, 1, 0.5, 0});
    check(Grating{0.25, 0, -pi / 2, 0.5, 2}, {3, 3, 3, 2, 2, 2, 1, 1, 1});

    const Grid wide{{7, 10}, 5};
    const Grating grating{1.3, 0.6, 0.4, 0.8, 0.5, {0.1, -0.3}};
    const Field expected = lab.sample(wide, [](double x, double y) {
        const double across = -(x - 0.1) * std::sin(0.6) + (y + 0.3) * std::cos(0.6);
        return 0.5 + 0.4 * std::cos(2 * pi * 1.3 * across + 0.4);
    });
    CHECK(largest_difference(lab.values(lab.draw(grating, wide)), lab.values(expected)) < 3e-7);
    CHECK(lab.values(lab.draw(Patch{0.5, grating}, wide)).front() == 0.5);
}

TEST_CASE("White noise has the statistics of its distribution", "[stimuli]") {
    Lab lab;
    using enum WhiteNoise::Distribution;
    for (const auto& [distribution, variance, fourth] :
         {std::tuple{uniform, 1 / 3., 1 / 5.}, {binary, 1., 1.}, {gaussian, 1., 3.}}) {
        const Field noise = render(lab.context, WhiteNoise{distribution, 0.5, 2}, {{100, 200}}, 2)
                                .on_host(lab.context);
        CHECK_THAT(moment(noise.values()), WithinAbs(2, 0.02));
        CHECK_THAT(moment(noise.values(), 2, 2), WithinRel(variance, 0.03));
        CHECK_THAT(moment(noise.values(), 4, 2), WithinRel(fourth, 0.07));
        const auto first = noise.plane(0, 0);
        CHECK(std::abs(correlation(first, noise.plane(1, 0))) < 0.03);
        CHECK(std::abs(correlation(first.first(first.size() - 1), first.subspan(1))) < 0.03);
    }
}

TEST_CASE("Random stimuli depend only on the seed and the frame", "[stimuli]") {
    Lab lab;
    const Grid grid{{12, 17}};
    for (const Stimulus& stimulus : {Stimulus(WhiteNoise{}), Stimulus(Scene{})}) {
        const Field clip = render(lab.context, stimulus, grid, 2);
        const Values second = lab.values(clip.slice(1, 1));
        CHECK((lab.values(render(lab.context, stimulus, grid, 1, {0, 1})) == second));
        CHECK((lab.values(render(lab.context, stimulus, grid, 1, {1, 1})) != second));
        CHECK((lab.values(clip.slice(0, 1)) != second));
        const Values light = lab.values(clip);
        CHECK(std::ranges::all_of(light, [](float value) { return value >= 0 && value <= 1; }));
        CHECK(moment(light, 2, moment(light)) > 0.01);
    }
    CHECK(layout_of(Scene{}, grid).is_rgb());
}

TEST_CASE("Fig. 2's separate dots become one closed border behind the ganglion cells",
          "[stimuli]") {
    Lab lab;
    const Field dots = lab.draw(DottedFigure{}, square(3.4, 24));
    const Field light = dots.on_host(lab.context);
    CHECK(count_regions(light, [](float value) { return value < 1; }) == DottedFigure{}.dots);
    CHECK(count_regions(light, [](float value) { return value == 1; }) == 1);

    const Responses seen =
        lab.run(preset("fioresi").pathway, dots, {.record = {"ganglion", "lgn"}});
    for (const Recording& recording : seen.recordings) {
        CAPTURE(recording.stage);
        // The dark dots silence one ring of ON cells, which parts an inside from an outside.
        const Field& field = recording.field;
        const double level = 0.3 * std::ranges::min(field.values());
        CHECK(count_regions(field, [&](float value) { return value < level; }) == 1);
        CHECK(count_regions(field, [&](float value) { return value >= level; }) == 2);
    }
}

TEST_CASE("Stimuli are made from keys, and invalid ones are refused", "[stimuli]") {
    for (const std::string& kind : stimulus_kinds()) {
        Options options = options_of(make_stimulus(kind, {}));
        for (auto& option : options)
            if (auto* number = std::get_if<double>(&option.second)) *number += 0.125;
        CHECK((options_of(make_stimulus(kind, options)) == options));
    }
    const Grid grid{{8, 8}, 8};
    CHECK_THROWS_WITH(make_stimulus("spot", {{"diametre", 1.0}}), ContainsSubstring("'diameter'?"));
    CHECK_THROWS_WITH(layout_of(Grating{5}, grid), ContainsSubstring("at least 10 pixels"));
    CHECK_THROWS_WITH(layout_of(Spot{-1}, grid), "diameter must not be negative, got -1");
    CHECK_THROWS_WITH(layout_of(Annulus{2, 1}, grid), ContainsSubstring("must not exceed"));
    CHECK_THROWS_WITH(layout_of(DottedFigure{1}, grid), ContainsSubstring("spacing"));
}

}  // namespace
}  // namespace striate::test
