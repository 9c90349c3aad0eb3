// Simple, complex and end-stopped cells.

#include <striate/neuro/v1.hpp>

#include "lab.hpp"

namespace striate::test {
namespace {

/// One simple and one complex cell of the same Gabor.
V1Bank pair_of(const Gabor& gabor, Index channel = 0) {
    return {.simple_cells = 1,
            .complex_cells = 1,
            .aperture = 2,
            .gain = 3,
            .cells = {{gabor, channel}, {gabor, channel}}};
}

/// The logarithms of each cell's frequency, and of its σs in wavelengths.
struct Shapes {
    std::vector<double> frequency;
    std::vector<double> nx;
    std::vector<double> ny;

    explicit Shapes(std::span<const V1Cell> cells) {
        for (const V1Cell& cell : cells) {
            frequency.push_back(std::log(cell.field.frequency));
            nx.push_back(std::log(cell.field.frequency * cell.field.sigma_across));
            ny.push_back(std::log(cell.field.frequency * cell.field.sigma_along));
        }
    }
};

void check_percentiles(std::vector<double> logs, double tenth, double median, double ninetieth) {
    std::ranges::sort(logs);
    CHECK_THAT(std::exp(logs[logs.size() / 10]), WithinRel(tenth, 0.03));
    CHECK_THAT(std::exp(logs[logs.size() / 2]), WithinRel(median, 0.03));
    CHECK_THAT(std::exp(logs[logs.size() * 9 / 10]), WithinRel(ninetieth, 0.03));
}

TEST_CASE("A Gabor from VOneNet's parameters gives its test vector", "[v1]") {
    const Taps taps = gabor_from_vonenet(0.1, 3, 4, pi / 6, pi / 4, 28).sample_cropped(28, 12);
    CHECK_THAT(taps.at(0, 0), WithinAbs(0.00937829, 1e-8));
    CHECK_THAT(taps.at(1, 0), WithinAbs(0.00301586, 1e-8));
    CHECK_THAT(taps.at(0, 1), WithinAbs(0.00580063, 1e-8));
    CHECK_THAT(taps.sum(), WithinAbs(0.119741, 1e-6));
}

TEST_CASE("Sampled cells follow the macaque distributions", "[v1]") {
    const auto cells = sample_cells({.simple_cells = 20000, .complex_cells = 20000}, 3, 0);
    const Shapes shapes(cells);
    // The histogram's exact quantiles. Of 139 cells, 8 lie below 1, 41 below 2 and 99 below 4.
    check_percentiles(shapes.frequency, std::pow(1.4, 5.9 / 8), 2 * std::pow(1.4, 28.5 / 32),
                      4 * std::pow(1.4, 26.1 / 28));
    check_percentiles(shapes.nx, 0.198, 0.367, 0.637);
    check_percentiles(shapes.ny, 0.152, 0.447, 0.899);
    CHECK_THAT(correlation(shapes.frequency, shapes.nx), WithinAbs(0.74, 0.02));
    CHECK_THAT(correlation(shapes.nx, shapes.ny), WithinAbs(0.64, 0.02));
    CHECK_THAT(correlation(shapes.frequency, shapes.ny), WithinAbs(0.47, 0.02));

    std::vector<double> orientations(4);
    std::vector<double> phases(4);
    std::vector<double> channels(3);
    const double share = 1 / static_cast<double>(cells.size());
    for (const V1Cell& cell : cells) {
        orientations.at(std::lround(cell.field.orientation / (pi / 4)) % 4) += share;
        phases.at(static_cast<std::size_t>(cell.field.phase / (pi / 2))) += share;
        channels.at(cell.channel) += share;
    }
    CHECK(largest_difference(orientations,
                             std::vector{66 / 246., 49 / 246., 77 / 246., 54 / 246.}) < 0.01);
    CHECK(largest_difference(phases, std::vector(4, 0.25)) < 0.01);
    CHECK(largest_difference(channels, std::vector(3, 1 / 3.)) < 0.01);
}

TEST_CASE("Each population keeps to its own bins", "[v1]") {
    const auto check_range = [](const std::vector<double>& logs, double low, double high) {
        CHECK_THAT(std::exp(std::ranges::min(logs)), WithinRel(low, 0.02));
        CHECK_THAT(std::exp(std::ranges::max(logs)), WithinRel(high, 0.02));
    };
    const auto sampled = [](V1Bank bank) {
        bank.simple_cells = 0;
        bank.complex_cells = 5000;
        return Shapes(sample_cells(bank, 1, 1));
    };
    check_range(sampled({.min_frequency = 0.8, .max_frequency = 6}).frequency, 1, 5.6);
    check_range(sampled({.population = V1Bank::Population::macaque_extended}).frequency, 1, 11.2);
    const Shapes control = sampled({.population = V1Bank::Population::uniform});
    check_range(control.ny, 0.1, std::pow(10, 0.2));
    CHECK(std::abs(correlation(control.frequency, control.nx)) < 0.05);
    CHECK(std::abs(correlation(control.nx, control.ny)) < 0.05);
    CHECK_THROWS_WITH(sampled({.max_frequency = 0.6}), ContainsSubstring("no whole bin"));
}

TEST_CASE("A bank's own seed fixes its cells, and 0 is a seed", "[v1]") {
    const auto cells = [](std::optional<Index> own, std::uint64_t of_run) {
        const Pathway pathway = Pathway().add("v1", V1Bank{.seed = own});
        return pathway.resolved(Layout::image({{8, 8}}), of_run).nodes().front().stage.options();
    };
    CHECK((cells({}, 0) == cells({}, 0)));
    CHECK((cells({}, 0) != cells({}, 1)));
    CHECK((cells(0, 1) == cells(0, 2)));
}

TEST_CASE("A complex cell is unchanged by a half turn of the stimulus", "[v1]") {
    Lab lab;
    const V1Bank bank{.simple_cells = 8, .complex_cells = 8, .aperture = 0.9};
    const Layout layout = Layout::image({{15, 15}, 16});
    Values light = random_values(layout.frame_values(), 1, -1, 1);
    const Field upright = lab.response(bank, Field::from(lab.context, layout, light));
    std::ranges::reverse(light);
    const Field turned = lab.response(bank, Field::from(lab.context, layout, light));
    for (Index cell = 0; cell < 16; ++cell) {
        std::ranges::reverse(turned.plane(0, cell));
        const double change = largest_difference(upright.plane(0, cell), turned.plane(0, cell));
        CAPTURE(cell, change);
        CHECK((cell < 8 ? change > 1e-3 : change < 1e-6));
    }
}

TEST_CASE("Both halves of a pair read the cell's own plane", "[v1]") {
    Lab lab;
    const Gabor gabor{1, 0.3, 0.4, 0.7, 0.2};
    const Grid grid{{6, 7}, 4};
    const Field rgb = lab.random(Layout::image(grid, 3), 1);
    for (Index channel = 0; channel < 3; ++channel) {
        const Field plane(rgb.data() + channel * grid.size.area(), rgb.device(),
                          Layout::image(grid));
        CHECK(largest_difference(lab.response(pair_of(gabor, channel), rgb).values(),
                                 lab.response(pair_of(gabor), plane).values()) < 2e-6);
    }
    CHECK_THROWS_WITH(lab.response(pair_of(gabor, 3), rgb), ContainsSubstring("reads channel 3"));
}

TEST_CASE("A cell prefers the grating of its own orientation and frequency", "[v1]") {
    Lab lab;
    const Gabor gabor{2, 0.2, 0.22, 0.7, 0.5};
    const auto cells = [&](double frequency, double orientation, double phase) {
        const Grating grating{frequency, orientation, phase, 1e6, 1e-6};  // no mean to speak of
        return lab.response(pair_of(gabor), lab.draw(grating, square(1, 8)));
    };
    // A unit grating drives a Gabor of unit envelope by ½, and the gain is 3.
    for (const double shift : {0.0, 1.0, pi / 2, pi}) {
        const Field response = cells(2, 0.7, 0.5 + shift);
        CHECK_THAT(center(response, 0), WithinAbs(std::max(0.0, 1.5 * std::cos(shift)), 1e-4));
        CHECK_THAT(center(response, 1), WithinAbs(1.5 / sqrt2, 1e-4));
    }
    for (const auto& [frequency, orientation] :
         {std::pair{1.7, 0.7}, {2.3, 0.7}, {2.0, 0.55}, {2.0, 0.85}, {2.0, -0.7}})
        CHECK(center(cells(frequency, orientation, 0.5), 1) < 0.95 * 1.5 / sqrt2);
}

TEST_CASE("A stride keeps every nth response, at its place in the visual field", "[v1]") {
    Lab lab;
    const Field stimulus = lab.random(Layout::image({{8, 13}, 4}), 1);
    V1Bank bank = pair_of({1, 0.3, 0.4, 0.7, 0.2});
    const Field dense = lab.response(bank, stimulus);
    bank.stride = 3;
    const Field sparse = lab.response(bank, stimulus);
    REQUIRE(sparse.grid().size == Size{3, 5});
    for (Index row = 0; row < 3; ++row)
        for (Index column = 0; column < 5; ++column) {
            CHECK_THAT(sparse.grid().x(column), WithinAbs(dense.grid().x(3 * column), 1e-12));
            CHECK_THAT(sparse.grid().y(row), WithinAbs(dense.grid().y(3 * row), 1e-12));
            CHECK_THAT(sparse.at(0, 1, row, column),
                       WithinAbs(dense.at(0, 1, 3 * row, 3 * column), 2e-6));
        }
}

TEST_CASE("End-stopped cells prefer ends, corners and curves to long lines", "[v1]") {
    Lab lab;
    constexpr double ppd = 4;
    const Grid grid = square(4, ppd);
    const Layout layout = Layout::image(grid);
    // The largest response near the centre of each frame, away from the border.
    const auto strongest = [&](const std::vector<Stimulus>& stimuli, double inhibition) {
        const Field frames(lab.context, layout, std::ssize(stimuli));
        for (Index i = 0; i < frames.frames(); ++i)
            draw(lab.context, stimuli[i], frames.slice(i, 1));
        const Field response =
            lab.response(EndStopped{.frequency = 1, .inhibition = inhibition}, frames);
        std::vector<double> peaks(stimuli.size());
        const Index middle = grid.size.width / 2;
        for (Index i = 0; i < frames.frames(); ++i)
            for (Index cell = 0; cell < response.channels(); ++cell)
                for (Index row = middle - 5; row <= middle + 5; ++row)
                    for (Index column = middle - 5; column <= middle + 5; ++column)
                        peaks[i] = std::max<double>(peaks[i], response.at(i, cell, row, column));
        return peaks;
    };
    std::vector<Stimulus> stimuli{Bar{20, 0.5, 0, {1, 0, {10, 0}}},   // the end of a line
                                  Bar{20, 20, 0, {1, 0, {10, 10}}},   // a corner
                                  Annulus{1.5, 2.5, {1, 0, {0, 1}}},  // a curved line
                                  Spot{2, {1, 0, {0, 1}}}};           // a curved edge
    const std::size_t preferred = stimuli.size();
    for (const double angle : {0.0, 0.04, 0.3, pi / 4, 2.0}) {
        stimuli.emplace_back(Bar{40, 0.5, angle, {1, 0}});
        stimuli.emplace_back(Edge{angle, {1, 0}});
    }
    stimuli.emplace_back(Uniform{1});
    const std::vector<double> peaks = strongest(stimuli, EndStopped{}.inhibition);
    // Without inhibition, a long line is as good a stimulus as any.
    const double drive = strongest({stimuli[preferred]}, 0).front();
    CHECK(drive > 0.2);
    for (std::size_t i = 0; i < stimuli.size(); ++i) {
        CAPTURE(i, peaks[i], drive);
        CHECK((i < preferred ? peaks[i] > 0.1 * drive : peaks[i] < 0.005 * drive));
    }
}

}  // namespace
}  // namespace striate::test
