// The gradient of a small kernel as plain sums. The output's pixels are cut into spans of a row,
// and the spans dealt out to slices. A thread sums one tap over one slice, and then a warp sums
// each tap's slices: no atomics, so every run gives the same bits.

#include <algorithm>
#include <functional>

#include "backend/cuda/extension.cuh"
#include "backend/cuda/for_each.cuh"
#include "backend/cuda/methods.hpp"
#include "backend/cuda/sums.cuh"

namespace striate::neuro::backend::cuda {
namespace {

constexpr int span_length = 32;

struct SumSlice {
    ExtendedInput input;
    const float* gradient;
    double* sums;  ///< [kernel, slices]
    Size size;
    Index kernel_width;
    Divisor height;
    Divisor spans_per_row;
    int spans;
    int slices;

    __device__ void operator()(Index slice, int i, int j) const {
        double sum = 0;
        for (Index span = slice; span < spans; span += slices) {
            const auto [line, piece] = spans_per_row.divide(static_cast<int>(span));
            const auto [plane, y] = height.divide(line);
            const int start = piece * span_length;
            const int end = min(start + span_length, static_cast<int>(size.width));
            float partial = 0;
#pragma unroll 8
            for (int x = start; x < end; ++x)
                partial += gradient[line * size.width + x] * input(plane, y + i, x + j);
            sum += partial;
        }
        sums[(i * kernel_width + j) * slices + slice] = sum;
    }
};

struct SumSlices {
    static constexpr int threads = warp_size;

    const double* sums;
    float* tap_gradient;
    Index slices;

    __device__ void operator()() const {
        double sum = 0;
#pragma unroll 8
        for (Index slice = thread_index(); slice < slices; slice += threads)
            sum += sums[block_index() * slices + slice];
        sum = across_warp(sum, std::plus{});
        if (thread_index() == 0) tap_gradient[block_index()] = static_cast<float>(sum);
    }
};

Index spans_per_row(const Correlation& shape) {
    return ceil_div<Index>(shape.output.width, span_length);
}

Index spans_in(const Correlation& shape, Index planes) {
    return planes * shape.output.height * spans_per_row(shape);
}

class DirectTapGradient final : public TapGradient {
public:
    DirectTapGradient(Context& context, const Correlation& shape)
        : context_(context),
          shape_(shape),
          extension_(context, shape),
          sums_(context.allocate<double>(shape.kernel.area() * slices_for(shape.max_planes))) {}

    void apply(const float* input, const float* output_gradient, float* tap_gradient,
               Index planes) override {
        const Index slices = slices_for(planes);
        for_each(context_, slices, shape_.kernel,
                 SumSlice{extension_.of(input), output_gradient, sums_.data(), shape_.output,
                          shape_.kernel.width, Divisor(shape_.output.height),
                          Divisor(spans_per_row(shape_)),
                          static_cast<int>(spans_in(shape_, planes)), static_cast<int>(slices)});
        launch(context_, shape_.kernel.area(), SumSlices{sums_.data(), tap_gradient, slices});
    }

private:
    [[nodiscard]] Index slices_for(Index planes) const {
        constexpr Index enough_sums = 1 << 19;  // to occupy the largest GPU
        return std::min(spans_in(shape_, planes), ceil_div(enough_sums, shape_.kernel.area()));
    }

    Context& context_;
    Correlation shape_;
    Extension extension_;
    Buffer<double> sums_;
};

}  // namespace

double direct_tap_gradient_cost(const Correlation& shape) {
    if (spans_in(shape, shape.max_planes) > INT_MAX) return impossible;
    return 10 * static_cast<double>(shape.kernel.area()) * static_cast<double>(shape.output.area());
}

std::unique_ptr<TapGradient> make_direct_tap_gradient(Context& context, const Correlation& shape) {
    return std::make_unique<DirectTapGradient>(context, shape);
}

}  // namespace striate::neuro::backend::cuda
