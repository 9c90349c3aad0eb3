#include "backend/exact_filter.hpp"

#include <cmath>
#include <utility>

#include "backend/border.hpp"
#include "backend/for_each.hpp"

namespace striate::neuro::backend {
namespace {

/// One tap, with the row and column of the input that it reads for each of the output, or −1.
struct Spike {
    float weight;
    Buffer<int> rows;
    Buffer<int> columns;
};

struct AddSpike {
    const float* input;
    Size input_size;
    float weight;
    const int* rows;
    const int* columns;
    float* output;
    Size output_size;

    STRIATE_HOST_DEVICE void operator()(Index plane, int y, int x) const {
        if (rows[y] < 0 || columns[x] < 0) return;
        output[(plane * output_size.height + y) * output_size.width + x] +=
            weight * input[(plane * input_size.height + rows[y]) * input_size.width + columns[x]];
    }
};

class SpikedFilter final : public Filter {
public:
    SpikedFilter(Context& context, const Correlation& shape, std::unique_ptr<Filter> rest,
                 std::vector<Spike> spikes)
        : context_(context), shape_(shape), rest_(std::move(rest)), spikes_(std::move(spikes)) {}

    void apply(const float* input, float* output, Index planes) override {
        rest_->apply(input, output, planes);
        for (const Spike& spike : spikes_)
            for_each(context_, planes, shape_.output,
                     AddSpike{input, shape_.input, spike.weight, spike.rows.data(),
                              spike.columns.data(), output, shape_.output});
    }

private:
    Context& context_;
    Correlation shape_;
    std::unique_ptr<Filter> rest_;
    std::vector<Spike> spikes_;
};

}  // namespace

std::unique_ptr<Filter> make_exact_filter(Context& context, const Correlation& shape, Taps taps) {
    // These are short sums on any device, which are exact as they are.
    const bool is_short = shape.kernel.area() <= 25 ||
                          (shape.kernel.area() <= 81 && separable_terms(taps).size() == 1);
    const double dominant = 0.3 * taps.absolute_sum();
    std::vector<Spike> spikes;
    for (Index i = 0; !is_short && i < shape.kernel.area(); ++i) {
        if (std::abs(taps.values[i]) <= dominant) continue;
        spikes.push_back(
            {static_cast<float>(std::exchange(taps.values[i], 0)),
             context.upload(border_sources(i / shape.kernel.width - shape.before.height,
                                           shape.output.height, shape.input.height, shape.border)),
             context.upload(border_sources(i % shape.kernel.width - shape.before.width,
                                           shape.output.width, shape.input.width, shape.border))});
    }
    auto rest = context.backend().make_filter(shape, taps);
    if (spikes.empty()) return rest;
    return std::make_unique<SpikedFilter>(context, shape, std::move(rest), std::move(spikes));
}

}  // namespace striate::neuro::backend
