// The noise stage, its random numbers and the elementary functions under them.

#include <striate/neuro/retina.hpp>

#include "core/random.hpp"
#include "lab.hpp"

namespace striate::test {
namespace {

TEST_CASE("Threefry gives Random123's known answers", "[noise]") {
    const auto words = [](RandomBits bits) {
        return std::uint64_t{bits.first} << 32 | bits.second;
    };
    CHECK(words(threefry(0, 0, 0)) == 0x6b200159'99ba4efeU);
    CHECK(words(threefry(~std::uint64_t{0}, ~0U, ~0U)) == 0x1cb996fc'bb002be7U);
    CHECK(words(threefry(0x03707344'13198a2eU, 0x243f6a88U, 0x85a308d3U)) == 0xc4923a9c'483df7a0U);
    for (const std::uint32_t extreme : {0U, ~0U}) {
        CHECK(uniform_from(extreme) < 1);
        CHECK(std::abs(normal_from({extreme, extreme})) < 6.6);
    }
}

TEST_CASE("The branchless functions agree with the standard library", "[noise]") {
    std::vector<double> cosine;
    std::vector<double> logarithm;
    std::vector<double> angle;
    for (int i = -20000; i <= 20000; ++i) {
        const float t = static_cast<float>(i) / 40000;
        cosine.push_back(cos_turns(t) - std::cos(2 * pi * t));
        for (const float x : {std::exp(170 * t), 1 + t})
            logarithm.push_back(x == 1 ? log_positive(x)
                                       : log_positive(x) / std::log(double{x}) - 1);
        for (const double radius : {1e-20, 1.0, 1e20}) {
            const auto x = static_cast<float>(radius * std::cos(2 * pi * t));
            const auto y = static_cast<float>(radius * std::sin(2 * pi * t));
            angle.push_back(angle_between(angle_of(x, y), std::atan2(double{y}, double{x})));
        }
    }
    CHECK(peak(cosine) < 2.5e-7);
    CHECK(peak(logarithm) < 3e-7);
    CHECK(peak(angle) < 4e-7);
    CHECK(std::isnan(angle_of(0, 0)));
}

TEST_CASE("Each mode of noise has its mean and variance", "[noise]") {
    Lab lab;
    const Grid grid{{200, 200}};
    const double error =
        4 / std::sqrt(static_cast<double>(grid.size.area()));  // four standard errors
    const auto noisy = [&](const Noise& noise, double rate) {
        return lab.output(Pathway().add("noise", noise), lab.draw(Uniform{rate}, grid));
    };
    const auto check_normal = [&](const Values& rates, double mean, double variance) {
        CHECK_THAT(moment(rates), WithinAbs(mean, error * std::sqrt(variance)));
        CHECK_THAT(moment(rates, 2, mean), WithinRel(variance, error * sqrt2));
        CHECK_THAT(moment(rates, 4, mean) / (variance * variance),
                   WithinAbs(3, error * std::sqrt(96)));
    };
    check_normal(noisy({Noise::Mode::neuronal, 0.35, 7}, 100), 100,
                 (35 + 7 + 1e-4) / (0.35 * 0.35));
    check_normal(noisy({Noise::Mode::gaussian, 2}, 100), 100, 4);
    CHECK(moment(noisy({Noise::Mode::none}, 3), 2, 3) == 0);
    // At rest, half of the draws are rectified away.
    const Values resting = noisy({}, 0);
    const double sigma = std::sqrt(0.07 + 1e-4) / 0.35;
    CHECK(std::ranges::min(resting) == 0);
    CHECK_THAT(moment(resting), WithinAbs(sigma / std::sqrt(2 * pi), error * sigma));
}

TEST_CASE("Noise repeats for seed 0, and is independent across all that keys it", "[noise]") {
    Lab lab;
    const Field rates = lab.draw(Uniform{100}, {{64, 64}});
    const auto noisy = [&](std::uint64_t seed, Index frame, Index trial,
                           const char* name = "noise") {
        Simulator simulator(lab.context, Pathway().add(name, Noise{}), rates.layout(),
                            {.seed = seed});
        const Responses responses = simulator.allocate(1);
        simulator.seek(frame, trial);
        simulator.run(rates, responses);
        return lab.values(responses.at(name));
    };
    const Values first = noisy(0, 0, 0);
    CHECK((noisy(0, 0, 0) == first));
    Values shifted = first;
    std::ranges::rotate(shifted, shifted.begin() + 1);
    const Values draws[] = {first,          shifted,        noisy(1, 0, 0),
                            noisy(0, 1, 0), noisy(0, 0, 1), noisy(0, 0, 0, "other")};
    for (std::size_t i = 0; i < std::size(draws); ++i)
        for (std::size_t j = 0; j < i; ++j)
            CHECK(std::abs(correlation(draws[i], draws[j])) < 4.0 / 64);
}

}  // namespace
}  // namespace striate::test
