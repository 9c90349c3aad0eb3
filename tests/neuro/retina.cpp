// Colour, contrast, firing rates and the presets built from them.

#include <striate/neuro/channels.hpp>
#include <striate/neuro/model.hpp>
#include <striate/neuro/retina.hpp>

#include "lab.hpp"

namespace striate::test {
namespace {

Field pixel(Lab& lab, const Values& channels) {
    return Field::from(lab.context, Layout::image({{1, 1}}, std::ssize(channels)), channels);
}

TEST_CASE("Grey has no opponent signal, and colours have the right signs", "[retina]") {
    Lab lab;
    const auto convert = [&](Color::Space space, const Values& light) {
        return lab.values(respond(lab.context, Color{space}, pixel(lab, light)));
    };
    using enum Color::Space;
    CHECK(convert(opponent, {0.3F}) == Values{0.3F, 0, 0});
    CHECK(largest_difference(convert(opponent, {0.3F, 0.3F, 0.3F}), Values{0.3F, 0, 0}) < 1e-7);
    CHECK(largest_difference(convert(lms, {1, 1, 1}), Values{1, 1, 1}) < 2e-7);
    CHECK_THAT(convert(luminance, {1, 10, 100}).front(), WithinRel(0.2126 + 7.152 + 7.22, 1e-6));
    CHECK(convert(opponent, {1, 0, 0})[1] > 0.1);
    CHECK(convert(opponent, {0, 1, 0})[1] < -0.1);
    CHECK(convert(opponent, {0, 0, 1})[2] > 0.5);
    CHECK(convert(opponent, {1, 1, 0})[2] < -0.5);
    CHECK_THROWS_WITH(convert(lms, {1, 1}), ContainsSubstring("grey or RGB"));
}

TEST_CASE("Encodings turn stored values into light and back", "[retina]") {
    CHECK_THAT(Encoding::parse("sRGB").decode(0.5), WithinAbs(0.214041, 1e-6));
    CHECK(Encoding::parse("2").decode(-0.5) == -0.25);
    for (const char* name : {"linear", "srgb", "2.2"}) {
        const Encoding encoding = Encoding::parse(name);
        CHECK(encoding.name() == name);
        for (const double value : {0.0, 0.02, 0.7})
            CHECK_THAT(encoding.encode(encoding.decode(value)), WithinAbs(value, 1e-12));
    }
    CHECK_THROWS_WITH(Encoding::parse("log"), ContainsSubstring("got 'log'"));
}

TEST_CASE("Contrast is Weber's, and ON and OFF cells split it", "[retina]") {
    Lab lab;
    const Field light = Field::from(lab.context, Layout::image({{1, 2}}), Values{1, 3, 0, 8});
    CHECK(lab.values(respond(lab.context, Contrast{}, light)) == Values{-0.5, 0.5, -1, 1});
    CHECK(lab.values(respond(lab.context, Contrast{2}, light)) == Values{-0.5, 0.5, -1, 3});
    CHECK(lab.output(Pathway().add("contrast", Contrast{}).add("rates", OnOff{10, 6}), light) ==
          Values{1, 11, 11, 1, 0, 16, 16, 0});
}

TEST_CASE("The macaque presets have Croner and Kaplan's gains in spikes/s", "[retina]") {
    Lab lab;
    struct Cell {
        const char* preset;
        double kc, rc, ks, rs;
    };
    for (const Cell& cell :
         {Cell{"macaque-p", 325.2, 0.03, 4.4, 0.18}, Cell{"macaque-m", 148, 0.1, 1.1, 0.72}})
        for (const double frequency : {1.0, 4.0})
            for (const double mean : {0.01, 200.0}) {
                CAPTURE(cell.preset, frequency, mean);
                const Model model = preset(cell.preset);
                // Whole periods, with a crest on the first pixel and mirrored about the edges.
                const Grid grid{{1, 60}, model.pixels_per_degree};
                constexpr double percent = 20;
                const Grating grating{frequency, pi / 2, 0, percent / 100, mean};
                const Field rates = lab.run(model.pathway, lab.draw(grating, grid)).at("ganglion");
                const auto mechanism = [&](double k, double r) {
                    return k * pi * r * r * std::exp(-std::pow(pi * r * frequency, 2));
                };
                const double amplitude =
                    percent * (mechanism(cell.kc, cell.rc) - mechanism(cell.ks, cell.rs));
                std::vector<double> expected;
                for (const double sign : {1, -1})
                    for (Index column = 0; column < grid.size.width; ++column)
                        expected.push_back(std::max(
                            0.0, sign * amplitude * std::cos(2 * pi * frequency * grid.x(column))));
                CHECK(largest_difference(rates.values(), expected) < 1e-5 * amplitude);
                CHECK(rates.layout().unit.name() == "spikes/s");
                CHECK(rates.layout().channels == std::vector<std::string>{"on", "off"});
            }
}

TEST_CASE("The macaque presets are silent on a blank frame and refuse negative light", "[retina]") {
    Lab lab;
    for (const char* name : {"macaque-p", "macaque-m", "macaque-opponent"}) {
        CAPTURE(name);
        const Model model = preset(name);
        const auto rates = [&](double light) {
            return lab.output(model.pathway,
                              lab.draw(Uniform{light}, {{5, 7}, model.pixels_per_degree}));
        };
        CHECK(peak(rates(0)) == 0);
        CHECK(peak(rates(0.3)) == 0);
        CHECK_THROWS_WITH(rates(-0.25),
                          ContainsSubstring("stage 'contrast'") && ContainsSubstring("-0.25"));
    }
}

TEST_CASE("The VOneNet presets scale their input and have its shapes", "[retina]") {
    Lab lab;
    for (const auto& [name, side, result] :
         {std::tuple{"vonenet-64", 64, 32}, {"vonenet-224", 224, 56}}) {
        const Model model = preset(name);
        const auto wired =
            model.pathway.wire(Layout::image({{side, side}, model.pixels_per_degree}, 3));
        const Layout& layout = wired.back().outputs.front().layout;
        CHECK(layout.channel_count() == 512);
        CHECK(layout.grid.size == Size{result, result});
        CHECK(layout.reach * model.pixels_per_degree == 12);
        CHECK(model.pathway.border() == Border::zero);
        CHECK(model.encoding == Encoding{});
        const Field pixels =
            lab.run(model.pathway, pixel(lab, {0, 0.5, 1}), {.record = {"pixels"}}).at("pixels");
        CHECK(std::ranges::equal(pixels.values(), Values{-1, 0, 1}));
    }
}

}  // namespace
}  // namespace striate::test
