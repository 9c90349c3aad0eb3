#pragma once

// What the tests of the neuro layer share: a context on each device, and small measurements.

#include <striate/neuro/error.hpp>
#include <striate/neuro/receptive_field.hpp>
#include <striate/neuro/simulator.hpp>
#include <striate/neuro/stimulus.hpp>

#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "support/devices.hpp"

namespace striate::test {

using namespace neuro;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;
using std::numbers::pi;
using std::numbers::sqrt2;
using Values = std::vector<float>;

inline constexpr Border borders[] = {Border::mirror, Border::zero, Border::nearest,
                                     Border::periodic};

/// Its central pixel lies on the origin, and its outer ones `reach` degrees away or more.
inline Grid square(double reach, double pixels_per_degree) {
    const Index side = 2 * static_cast<Index>(std::ceil(reach * pixels_per_degree)) + 1;
    return {{side, side}, pixels_per_degree};
}

/// The central row of a square: all that a stimulus needs if it does not vary with y.
inline Grid strip(double reach, double pixels_per_degree) {
    return {{1, square(reach, pixels_per_degree).size.width}, pixels_per_degree};
}

/// The same with every standard library, which its distributions are not.
inline Values random_values(Index count, unsigned seed, double low = 0, double high = 1) {
    std::mt19937 engine(seed);
    Values values(count);
    for (float& value : values)
        value = static_cast<float>(std::lerp(low, high, static_cast<double>(engine()) * 0x1p-32));
    return values;
}

inline Array random_array(std::vector<Index> shape, unsigned seed) {
    Index count = 1;
    for (const Index length : shape) count *= length;
    const Values values = random_values(count, seed, -1, 1);
    return {std::move(shape), {values.begin(), values.end()}};
}

/// NaN if any value is, so that no comparison with it passes.
template <class A, class B>
double largest_difference(const A& a, const B& b) {
    REQUIRE(a.size() == b.size());
    double largest = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const double difference = std::abs(static_cast<double>(a[i]) - static_cast<double>(b[i]));
        if (std::isnan(difference)) return difference;
        largest = std::max(largest, difference);
    }
    return largest;
}

template <class A>
double peak(const A& values) {
    return largest_difference(values, Values(values.size()));
}

/// The mean of (value − about)^order.
template <class A>
double moment(const A& values, int order = 1, double about = 0) {
    double sum = 0;
    for (const auto value : values) sum += std::pow(static_cast<double>(value) - about, order);
    return sum / static_cast<double>(values.size());
}

template <class A>
double correlation(const A& a, const A& b) {
    const double mean_a = moment(a);
    const double mean_b = moment(b);
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - mean_a) * (b[i] - mean_b);
    return sum / static_cast<double>(a.size()) /
           std::sqrt(moment(a, 2, mean_a) * moment(b, 2, mean_b));
}

inline double angle_between(double a, double b) {
    return std::abs(std::remainder(a - b, 2 * pi));
}

/// The central pixel of the first frame of a field on the host.
inline double center(const Field& field, Index channel = 0) {
    return field.at(0, channel, field.grid().size.height / 2, field.grid().size.width / 2);
}

/// Checks that measure(pixels per degree) is within constant/ppd^order of `exact` on each grid.
inline void check_convergence(const std::function<double(double)>& measure, double exact,
                              const std::vector<double>& grids, double constant, double order = 2) {
    for (const double ppd : grids) {
        const double error = std::abs(measure(ppd) - exact);
        CAPTURE(exact, ppd);
        CHECK(error <= constant / std::pow(ppd, order));
    }
}

/// Making one runs the calling test case once on each device. Results come back on the host.
struct Lab {
    Context context{each_device()};

    Values values(const Field& field) { return context.download(field.data(), field.size()); }
    Field draw(const Stimulus& stimulus, const Grid& grid) {
        return render(context, stimulus, grid);
    }
    Field random(const Layout& layout, unsigned seed, Index frames = 1) {
        return Field::from(context, layout, random_values(frames * layout.frame_values(), seed));
    }
    Field sample(const Grid& grid, const std::function<double(double x, double y)>& formula) {
        Values light;
        for (Index row = 0; row < grid.size.height; ++row)
            for (Index column = 0; column < grid.size.width; ++column)
                light.push_back(static_cast<float>(formula(grid.x(column), grid.y(row))));
        return Field::from(context, Layout::image(grid), light);
    }
    Field response(const Stage& stage, const Field& stimulus, Border border = Border::mirror) {
        return respond(context, stage, stimulus, border).on_host(context);
    }
    Responses run(const Pathway& pathway, const Field& stimulus,
                  const SimulatorOptions& options = {}) {
        Responses responses = simulate(context, pathway, stimulus, options);
        for (Recording& recording : responses.recordings)
            recording.field = recording.field.on_host(context);
        return responses;
    }
    /// The last stage's response.
    Values output(const Pathway& pathway, const Field& stimulus, std::uint64_t seed = 0) {
        return values(simulate(context, pathway, stimulus, {.responses_only = true, .seed = seed})
                          .recordings.front()
                          .field);
    }
};

}  // namespace striate::test
