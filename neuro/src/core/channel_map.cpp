#include "core/channel_map.hpp"

#include <striate/neuro/error.hpp>

#include <algorithm>
#include <cmath>

#include "backend/for_each.hpp"

namespace striate::neuro {
namespace {

/// Up to three terms of one target channel: enough for a colour matrix in a single sweep.
struct Row {
    static constexpr int width = 3;
    int target;
    int source[width];
    float weight[width];
    float offset;
    bool adds;  ///< To what an earlier sweep wrote.
};

struct Combine {
    const Row* rows;
    Index row_count;
    const float* input;
    Index input_channels;
    float* output;
    Index output_channels;
    Index area;

    STRIATE_HOST_DEVICE void operator()(Index plane, int /*row*/, int pixel) const {
        const Index frame = plane / row_count;
        const Row& row = rows[plane % row_count];
        const float* from = input + frame * input_channels * area + pixel;
        float& to = output[(frame * output_channels + row.target) * area + pixel];
        const float sum = row.weight[0] * from[row.source[0] * area] +
                          row.weight[1] * from[row.source[1] * area] +
                          row.weight[2] * from[row.source[2] * area] + row.offset;
        const float before = to;
        to = row.adds ? before + sum : sum;
    }
};

/// The map from several arrays into one, as sweeps over the pixels.
class Sweeps {
public:
    Sweeps(Context& context, const ChannelMap& map, const std::vector<Index>& input_channels,
           Index area)
        : context_(&context), targets_(map.targets), area_(area) {
        std::vector<bool> written(map.targets);
        Index first = 0;
        for (std::size_t input = 0; input < input_channels.size(); ++input) {
            const Index channels = input_channels[input];
            std::vector<std::vector<ChannelMap::Term>> terms(map.targets);
            for (const ChannelMap::Term& term : map.terms)
                if (term.source >= first && term.source < first + channels)
                    terms[term.target].push_back({term.target, term.source - first, term.weight});
            first += channels;
            if (input + 1 == input_channels.size())  // a target with no terms is still written
                for (Index target = 0; target < map.targets; ++target)
                    if (!written[target] && terms[target].empty())
                        terms[target].push_back({target, 0, 0});
            for (std::vector<Row> rows; !(rows = take_rows(terms, written, map.offset)).empty();)
                sweeps_.push_back({input, channels, context.upload(rows)});
        }
    }

    void apply(std::span<const float* const> inputs, float* output, Index frames) const {
        for (const Sweep& sweep : sweeps_)
            backend::for_each(*context_, frames * sweep.rows.size(), {1, area_},
                              Combine{sweep.rows.data(), sweep.rows.size(), inputs[sweep.input],
                                      sweep.channels, output, targets_, area_});
    }

private:
    struct Sweep {
        std::size_t input;
        Index channels;
        Buffer<Row> rows;
    };

    /// Takes one row's worth of terms from each target that has some left.
    static std::vector<Row> take_rows(std::vector<std::vector<ChannelMap::Term>>& terms,
                                      std::vector<bool>& written, double offset) {
        std::vector<Row> rows;
        for (auto& left : terms) {
            if (left.empty()) continue;
            const auto target = static_cast<int>(left.back().target);
            const auto source = static_cast<int>(left.back().source);
            Row row{target,
                    {source, source, source},
                    {},
                    written[target] ? 0 : static_cast<float>(offset),
                    written[target]};
            for (int k = 0; k < Row::width && !left.empty(); ++k, left.pop_back()) {
                row.source[k] = static_cast<int>(left.back().source);
                row.weight[k] = static_cast<float>(left.back().weight);
            }
            written[target] = true;
            rows.push_back(row);
        }
        return rows;
    }

    Context* context_;
    Index targets_;
    Index area_;
    std::vector<Sweep> sweeps_;
};

std::vector<Index> channel_counts(const Wiring& wiring) {
    std::vector<Index> counts(wiring.inputs.size());
    std::ranges::transform(wiring.inputs, counts.begin(), &Layout::channel_count);
    return counts;
}

class ChannelMapOperation final : public Operation {
public:
    ChannelMapOperation(const ChannelMap& map, const Setup& setup)
        : forward_(setup.context, map, channel_counts(setup),
                   setup.inputs.front().grid.size.area()) {
        if (!setup.gradients) return;
        Index first = 0;
        for (const Layout& input : setup.inputs) {
            ChannelMap transposed{input.channel_count()};
            for (const ChannelMap::Term& term : map.terms)
                if (term.source >= first && term.source < first + transposed.targets)
                    transposed.terms.push_back({term.source - first, term.target, term.weight});
            first += transposed.targets;
            backward_.emplace_back(setup.context, transposed, std::vector{map.targets},
                                   input.grid.size.area());
        }
    }

    void forward(const Pass& pass) override {
        forward_.apply(pass.inputs, pass.outputs.front(), pass.frames);
    }
    void backward(const Pass& pass, const Gradients& gradients) override {
        for (std::size_t i = 0; i < backward_.size(); ++i)
            backward_[i].apply({&gradients.response, 1}, gradients.inputs[i], pass.frames);
    }

private:
    Sweeps forward_;
    std::vector<Sweeps> backward_;
};

}  // namespace

ChannelMap ChannelMap::dense(Index targets, std::span<const double> matrix) {
    ChannelMap map{targets};
    const Index sources = std::ssize(matrix) / targets;
    for (Index i = 0; i < std::ssize(matrix); ++i)
        if (matrix[i] != 0) map.terms.push_back({i / sources, i % sources, matrix[i]});
    return map;
}

Layout ChannelMap::layout(const Wiring& wiring, std::vector<std::string> names) const {
    Layout result = wiring.inputs.front().with_channels(std::move(names));
    for (const Layout& input : wiring.inputs) {
        if (input.grid != result.grid)
            fail("its inputs must lie on the same grid, got {}x{} at {} px/deg and {}x{} at {}",
                 result.grid.size.width, result.grid.size.height, result.grid.pixels_per_degree,
                 input.grid.size.width, input.grid.size.height, input.grid.pixels_per_degree);
        if (input.unit != result.unit)
            fail(
                "its inputs must have the same unit, got '{}' and '{}'; a 'rescale' stage makes "
                "one a plain number",
                result.unit.name(), input.unit.name());
        result.reach = std::max(result.reach, input.reach);
        result.magnitude = {std::max(result.magnitude.per_stimulus, input.magnitude.per_stimulus),
                            std::max(result.magnitude.absolute, input.magnitude.absolute)};
    }
    std::vector<double> gains(targets);
    for (const Term& term : terms) gains[term.target] += std::abs(term.weight);
    result.magnitude = result.magnitude.times(std::ranges::max(gains));
    result.magnitude.absolute += std::abs(offset);
    return result;
}

std::unique_ptr<Operation> ChannelMap::operation(const Setup& setup) const {
    return std::make_unique<ChannelMapOperation>(*this, setup);
}

}  // namespace striate::neuro
