#include "backend/cpu/bank_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

namespace striate::neuro::backend::cpu {
namespace {

float absolute_sum(const std::vector<ChannelTaps>& filter) {
    float sum = 0;
    for (const ChannelTaps& taps : filter)
        for (const float value : taps.values) sum += std::abs(value);
    return sum;
}

/// One way to tile an axis.
struct Axis {
    Index fft;
    Index step;
    Index count;
    double transform_cost;
};

std::vector<Axis> tilings(const BankDesign& design, Index input, Index output) {
    const Index taps = ceil_div(design.kernel, design.stride);
    const Index ample = std::max<Index>(4 * taps, 96);
    std::vector<Axis> result;
    for (const Index fft : FftPlan::lengths(taps, std::min(output + taps - 1, ample), 1)) {
        // The zeros before the image can serve as those after it too, by wrapping round.
        const bool whole =
            design.border == Border::zero && fft * design.stride >= input + design.kernel / 2;
        const Index step = whole ? output : std::min(output, fft - taps + 1);
        result.push_back({fft, step, ceil_div(output, step), FftPlan::cost(fft)});
    }
    return result;
}

}  // namespace

std::vector<CellGroup> group_cells(const BankDesign& design) {
    std::map<std::set<Index>, std::vector<Index>> readers;
    for (Index i = 0; i < std::ssize(design.cells); ++i) {
        std::set<Index> channels;
        for (const auto* filter : {&design.cells[i].q0, &design.cells[i].q1})
            for (const ChannelTaps& taps : *filter) channels.insert(taps.channel);
        if (channels.empty()) channels.insert(0);
        readers[channels].push_back(i);
    }

    std::vector<CellGroup> groups;
    for (auto& [channels, cells] : readers) {
        std::ranges::stable_partition(cells, [&](Index i) { return design.cells[i].complex; });
        for (auto next = cells.begin(); next != cells.end();) {
            CellGroup& group = groups.emplace_back();
            group.channels.assign(channels.begin(), channels.end());
            for (auto& part : group.lanes.map) part.fill(-1);
            for (Index lane = 0; lane < kernels().lanes && next != cells.end(); ++lane) {
                if (const BankCell& cell = design.cells[*next]; cell.complex) {
                    group.lanes.complex[lane] = 1;
                    group.lanes.scale[0][lane] = group.lanes.scale[1][lane] = 1;
                    group.lanes.map[0][lane] = *next++ * design.output.area();
                    group.filters[0][lane] = &cell.q0;
                    group.filters[1][lane] = &cell.q1;
                    continue;
                }
                // At unit norm, neither cell of a pair drowns the other in its rounding error.
                for (Index part = 0; part < 2 && next != cells.end(); ++part) {
                    group.filters[part][lane] = &design.cells[*next].q0;
                    group.lanes.scale[part][lane] = absolute_sum(design.cells[*next].q0);
                    group.lanes.map[part][lane] = *next++ * design.output.area();
                    group.lanes.has_pairs = true;
                }
            }
        }
    }
    return groups;
}

BankTiling BankTiling::choose(const BankDesign& design) {
    const Index lanes = kernels().lanes;
    const Index phases = std::min(design.stride, design.kernel);
    const auto across = tilings(design, design.input.width, design.output.width);
    BankTiling best;
    double least = std::numeric_limits<double>::infinity();
    for (const Axis& y : tilings(design, design.input.height, design.output.height))
        for (const Axis& x : across) {
            // A group's spectra come from memory once for a batch, which may be a single frame.
            const Index bytes = y.fft * x.fft * (phases * phases + 1) * lanes * 8;
            const double fetch = static_cast<double>(bytes) / 40;
            const double per_term = bytes <= Index{1} << 23 ? 2.5 : 4;
            constexpr double per_line = 60;
            const double column =
                per_line + static_cast<double>(y.fft) *
                               (per_term * static_cast<double>(phases * phases) + y.transform_cost);
            const double row = per_line + static_cast<double>(x.fft) * x.transform_cost +
                               static_cast<double>(8 * lanes * ceil_div(x.step, lanes));
            const double cost = fetch + static_cast<double>(x.count) *
                                            (static_cast<double>(y.count * x.fft) * column +
                                             static_cast<double>(design.output.height) * row);
            if (cost < least) {
                least = cost;
                best = {{y.fft, x.fft}, {y.step, x.step}, {y.count, x.count}};
            }
        }
    return best;
}

}  // namespace striate::neuro::backend::cpu
