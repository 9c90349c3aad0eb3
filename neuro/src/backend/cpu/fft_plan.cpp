#include "backend/cpu/fft_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backend/backend.hpp"

namespace striate::neuro::backend::cpu {
namespace {

/// The radices of `points`, in rising order because the last pass needs no twiddles.
std::vector<int> radices(Index points) {
    std::vector<int> result;
    for (const int radix : {8, 6, 5, 4, 3, 2})
        for (; points % radix == 0; points /= radix) result.push_back(radix);
    if (!result.empty() && result.front() == 8 && result.back() == 2)
        result.front() = result.back() = 4;
    std::ranges::sort(result);
    return result;
}

}  // namespace

FftPlan::FftPlan(Index points) : length(points) {
    for (const int radix : radices(length)) {
        Pass pass{radix, points / radix, {}};
        for (Index j = 0; j < pass.span; ++j)
            for (Index leg = 1; leg < radix; ++leg) {
                const double angle = -2 * std::numbers::pi * static_cast<double>(j * leg) /
                                     static_cast<double>(points);
                pass.twiddles.push_back(static_cast<float>(std::cos(angle)));
                pass.twiddles.push_back(static_cast<float>(std::sin(angle)));
            }
        points = pass.span;
        passes.push_back(std::move(pass));
    }
}

std::vector<Index> FftPlan::lengths(Index least, Index enough, Index multiple) {
    std::vector<Index> result;
    for (Index points = ceil_div(least, multiple) * multiple;
         result.empty() || result.back() < enough; points += multiple)
        if (is_fast_length(points)) result.push_back(points);
    return result;
}

double FftPlan::cost(Index points) {
    double cycles = 0;
    for (const int radix : radices(points)) cycles += 2 + 0.15 * radix;
    return cycles;
}

}  // namespace striate::neuro::backend::cpu
