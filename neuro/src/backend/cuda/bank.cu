// The V1 bank as matrix products. Forward, the input becomes quads, and one product with the
// filters ends in the cells' nonlinearity. Backward, the same product ends in the gradients of the
// filters' responses, a second takes those to the gradient of each patch, and every input pixel
// gathers from the patches that cover it.

#include <algorithm>
#include <cstdint>

#include "backend/cell.hpp"
#include "backend/cuda/bank_layout.hpp"
#include "backend/cuda/extension.cuh"
#include "backend/cuda/for_each.cuh"
#include "backend/cuda/matrix_product.cuh"
#include "backend/cuda/operations.hpp"

namespace striate::neuro::backend::cuda {
namespace {

constexpr int lane_rows = PackedMatrix::lane_rows;

/// The most that an intermediate array takes, unless the smallest piece of work needs more.
constexpr Index scratch_bytes = Index{128} << 20;

template <class T>
Index scratch_holds(Index values_each) {
    return std::max<Index>(1, scratch_bytes / Index{sizeof(T)} / std::max<Index>(1, values_each));
}

template <Precision precision>
struct MakeQuads {
    ExtendedInput input;
    const Summary* ranges;
    Quad<precision>* quads;
    QuadGrid grid;
    Divisor channels;

    __device__ void operator()(Index plane, int row, int column) const {
        const float up = frame_scale(ranges, channels.divide(static_cast<int>(plane)).quotient).up;
        const int y = row * grid.spacing;
        const int x = column * grid.spacing;
        quads[(plane * grid.size.height + row) * grid.size.width + column] =
            Quad<precision>::of({up * input(plane, y, x), up * input(plane, y, x + 1),
                                 up * input(plane, y + 1, x), up * input(plane, y + 1, x + 1)});
    }
};

/// An array [frame, plane, pixel].
template <class T>
struct Planes {
    T* values;
    Index planes;
    int area;

    [[nodiscard]] __device__ T* at(const LaneSums& where, int plane) const {
        return values + (where.frame * planes + plane) * area + where.pixel;
    }

    [[nodiscard]] __device__ bool has_pair(const LaneSums& where) const {
        return where.pixel + 1 < area;
    }

    __device__ void store(const LaneSums& where, int plane, float2 pair) const {
        float* target = at(where, plane);
        if (has_pair(where) && reinterpret_cast<std::uintptr_t>(target) % sizeof(float2) == 0) {
            *reinterpret_cast<float2*>(target) = pair;
        } else {
            target[0] = pair.x;
            if (has_pair(where)) target[1] = pair.y;
        }
    }
};

template <class T>
Planes<T> planes_of(T* values, Index planes, Size size) {
    return {values, planes, static_cast<int>(size.area())};
}

struct StoreResponses {
    const int* cells;
    Planes<float> output;

    __device__ __forceinline__ void operator()(const LaneSums& sums) const {
#pragma unroll
        for (int row = 0; row < lane_rows; ++row) {
            const int cell = __ldg(cells + sums.first_row + row);
            const bool complex = cell == __ldg(cells + sums.first_row + (row ^ 1));
            if (cell == BankLayout::no_cell || (complex && row % 2 == 1)) continue;
            const float2 own = sums.rows[row];
            const float2 other = sums.rows[row ^ 1];
            output.store(
                sums, cell,
                {cell_response(complex, own.x, other.x), cell_response(complex, own.y, other.y)});
        }
    }
};

/// No filter's gradient exceeds its cell's, so the range of the one serves to scale the other.
template <Precision precision>
struct StoreFilterGradients {
    const int* cells;
    Planes<const float> output_gradient;
    const Summary* ranges;
    Planes<Quad<precision>> quads;

    __device__ __forceinline__ void operator()(const LaneSums& sums) const {
        store<&float2::x>(sums, 0);
        if (quads.has_pair(sums)) store<&float2::y>(sums, 1);
    }

    template <float float2::* side>
    __device__ __forceinline__ void store(const LaneSums& sums, int pixel) const {
        const float up = frame_scale(ranges, sums.frame).up;
        const auto gradient = [&](int row) {
            const int cell = __ldg(cells + sums.first_row + row);
            if (cell == BankLayout::no_cell) return 0.0F;
            const bool complex = cell == __ldg(cells + sums.first_row + (row ^ 1));
            const float own = sums.rows[row].*side;
            return own * cell_slope(complex, own, sums.rows[row ^ 1].*side) *
                   (up * __ldg(output_gradient.at(sums, cell) + pixel));
        };
#pragma unroll
        for (int row = 0; row < lane_rows; row += 4)
            quads.at(sums, (sums.first_row + row) / 4)[pixel] = Quad<precision>::of(
                {gradient(row), gradient(row + 1), gradient(row + 2), gradient(row + 3)});
    }
};

/// The gradients of patches, for a band of their taps that starts at `first_tap`.
struct StorePatchGradients {
    Planes<float> band;
    int first_tap;

    __device__ __forceinline__ void operator()(const LaneSums& sums) const {
#pragma unroll
        for (int row = 0; row < lane_rows; ++row)
            band.store(sums, sums.first_row + row - first_tap, sums.rows[row]);
    }
};

struct GatherPatchGradients {
    Planes<const float> band;
    int first_tap;
    float* padded_gradient;
    Size padded;
    Size output;
    int kernel;
    int stride;
    Divisor channels;

    /// The outputs along one axis whose patches cover a position.
    struct Cover {
        int first;
        int last;
    };

    [[nodiscard]] __device__ Cover cover(int position, Index outputs) const {
        return {max(position - kernel + stride, 0) / stride,
                min(position / stride, static_cast<int>(outputs) - 1)};
    }

    __device__ void operator()(Index plane, int row, int column) const {
        const auto [frame, channel] = channels.divide(static_cast<int>(plane));
        const Cover down = cover(row, output.height);
        const Cover across = cover(column, output.width);
        const float* patches = band.values + frame * band.planes * band.area;
        float& target = padded_gradient[(plane * padded.height + row) * padded.width + column];

        float total = first_tap == 0 ? 0 : target;
        float partial = 0;
        for (int y = down.first; y <= down.last; ++y) {
            const int line = (channel * kernel + row - y * stride) * kernel - first_tap;
            if (line + kernel <= 0 || line >= band.planes) continue;
#pragma unroll 4
            for (int x = across.first; x <= across.last; ++x) {
                const Index tap = line + column - x * stride;
                if (tap >= 0 && tap < band.planes)
                    partial += patches[tap * band.area + y * output.width + x];
            }
            settle(total, partial);
        }
        target = total;
    }
};

template <Precision precision>
class TensorCoreBank final : public Bank {
public:
    TensorCoreBank(Context& context, const BankDesign& design, const BankLayout& layout)
        : context_(context),
          input_(design.input),
          output_(design.output),
          padded_(design.padded()),
          channels_(design.channels),
          cell_count_(std::ssize(design.cells)),
          kernel_(static_cast<int>(design.kernel)),
          stride_(static_cast<int>(design.stride)),
          grid_(design),
          extension_(context,
                     {.input = design.input,
                      .output = design.input,
                      .kernel = {design.kernel, design.kernel},
                      .before = {design.kernel / 2, design.kernel / 2},
                      .border = design.border},
                     {1, 1}),
          cells_(context.upload(layout.cells())),
          filters_(pack(context, layout.forward(), precision)),
          batch_(std::min(design.max_frames, scratch_holds<Quad<precision>>(frame_quads()))),
          ranges_(context.allocate<Summary>(batch_)),
          quads_(context.allocate<Quad<precision>>(batch_ * frame_quads())) {
        if (design.gradients) prepare_adjoint(layout);
    }

    void forward(const float* input, float* output, Index frames) override {
        for (Index first = 0; first < frames; first += batch_) {
            const auto responses =
                planes_of(output + first * output_values(), cell_count_, output_);
            filter(input + first * input_values(), std::min(batch_, frames - first),
                   StoreResponses{cells_.data(), responses});
        }
    }

    void backward(const float* input, const float* output_gradient, float* padded_gradient,
                  Index frames) override {
        for (Index first = 0; first < frames; first += adjoint_.batch) {
            const Index count = std::min(adjoint_.batch, frames - first);
            const float* gradient = output_gradient + first * output_values();
            context_.backend().summarize(gradient, nullptr, count, output_values(),
                                         adjoint_.ranges.data());
            filter(input + first * input_values(), count,
                   StoreFilterGradients<precision>{
                       cells_.data(), planes_of(gradient, cell_count_, output_),
                       adjoint_.ranges.data(),
                       planes_of(adjoint_.quads.data(), cells_.size() / 4, output_)});
            spread(count, padded_gradient + first * channels_ * padded_.area());
        }
    }

private:
    struct Adjoint {
        PackedMatrix matrix;
        Index batch = 1;
        Index band_tiles = 1;
        Buffer<Summary> ranges;
        Buffer<Quad<precision>> quads;
        Buffer<float> band;
    };

    [[nodiscard]] Index input_values() const { return channels_ * input_.area(); }
    [[nodiscard]] Index output_values() const { return cell_count_ * output_.area(); }
    [[nodiscard]] Index frame_quads() const { return channels_ * grid_.size.area(); }
    [[nodiscard]] Index gradient_quads() const { return cells_.size() / 4 * output_.area(); }

    void prepare_adjoint(const BankLayout& layout) {
        auto& [matrix, batch, band_tiles, ranges, quads, band] = adjoint_;
        const Index tile_values = PackedMatrix::tile_rows * output_.area();
        matrix = pack(context_, layout.backward(), precision);
        band_tiles = std::min(matrix.tiles(), scratch_holds<float>(tile_values));
        batch = std::min({batch_, scratch_holds<float>(band_tiles * tile_values),
                          scratch_holds<Quad<precision>>(gradient_quads())});
        ranges = context_.allocate<Summary>(batch);
        quads = context_.allocate<Quad<precision>>(batch * gradient_quads());
        band = context_.allocate<float>(batch * band_tiles * tile_values);
    }

    /// Hands every filter's response to `sink`.
    template <class Sink>
    void filter(const float* input, Index frames, const Sink& sink) {
        context_.backend().summarize(input, nullptr, frames, input_values(), ranges_.data());
        for_each(context_, frames * channels_, grid_.size,
                 MakeQuads<precision>{extension_.of(input), ranges_.data(), quads_.data(), grid_,
                                      Divisor(channels_)});
        const int step = stride_ / grid_.spacing;
        const QuadFrames<precision> quads{quads_.data(), ranges_.data(), frame_quads(),
                                          step * static_cast<int>(grid_.size.width), step};
        multiply(context_, filters_, {0, filters_.tiles()}, quads, frames, output_, sink);
    }

    /// Takes the gradients of the filters' responses back to the extended input.
    void spread(Index frames, float* padded_gradient) {
        const QuadFrames<precision> quads{adjoint_.quads.data(), adjoint_.ranges.data(),
                                          gradient_quads(), static_cast<int>(output_.width), 1};
        const Index tiles = adjoint_.matrix.tiles();
        for (Index first = 0; first < tiles; first += adjoint_.band_tiles) {
            const Index count = std::min(adjoint_.band_tiles, tiles - first);
            const Index taps = count * PackedMatrix::tile_rows;
            const auto first_tap = static_cast<int>(first * PackedMatrix::tile_rows);
            float* band = adjoint_.band.data();
            multiply(context_, adjoint_.matrix, {first, count}, quads, frames, output_,
                     StorePatchGradients{planes_of(band, taps, output_), first_tap});
            for_each(context_, frames * channels_, padded_,
                     GatherPatchGradients{planes_of<const float>(band, taps, output_), first_tap,
                                          padded_gradient, padded_, output_, kernel_, stride_,
                                          Divisor(channels_)});
        }
    }

    Context& context_;
    Size input_;
    Size output_;
    Size padded_;
    Index channels_;
    Index cell_count_;
    int kernel_;
    int stride_;
    QuadGrid grid_;
    Extension extension_;
    Buffer<int> cells_;
    PackedMatrix filters_;
    Index batch_;
    Buffer<Summary> ranges_;
    Buffer<Quad<precision>> quads_;
    Adjoint adjoint_;
};

}  // namespace

std::unique_ptr<Bank> make_bank(Context& context, const BankDesign& design) {
    // In longer sums, the tensor cores' truncation would use up the error that `fast` allows.
    constexpr Index longest_fast_sum = 1 << 17;
    const BankLayout layout(design);
    if (design.precision == Precision::fast &&
        design.channels * design.kernel * design.kernel <= longest_fast_sum)
        return std::make_unique<TensorCoreBank<Precision::fast>>(context, design, layout);
    return std::make_unique<TensorCoreBank<Precision::exact>>(context, design, layout);
}

}  // namespace striate::neuro::backend::cuda
