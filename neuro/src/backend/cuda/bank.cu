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

/// How many pieces of work to take at a time, which bounds the size of an intermediate array.
template <class T>
Index scratch_holds(Index values_each) {
    return std::max<Index>(1, ample_bytes() / Index{sizeof(T)} / std::max<Index>(1, values_each));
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
        return values + (where.frame * planes * area + where.pixel) + Index{plane} * area;
    }

    [[nodiscard]] __device__ bool has_pair(const LaneSums& where) const {
        return where.pixel + 1 < area;
    }

    /// Stores each row of `sums` in its plane, unless that is negative.
    __device__ __forceinline__ void store(const LaneSums& sums,
                                          const int (&plane)[lane_rows]) const {
        if (area % 2 == 0 && reinterpret_cast<std::uintptr_t>(values) % sizeof(float2) == 0) {
#pragma unroll
            for (int row = 0; row < lane_rows; ++row)
                if (plane[row] >= 0)
                    *reinterpret_cast<float2*>(at(sums, plane[row])) = sums.rows[row];
            return;
        }
#pragma unroll
        for (int row = 0; row < lane_rows; ++row) {
            if (plane[row] < 0) continue;
            at(sums, plane[row])[0] = sums.rows[row].x;
            if (has_pair(sums)) at(sums, plane[row])[1] = sums.rows[row].y;
        }
    }
};

template <class T>
Planes<T> planes_of(T* values, Index planes, Size size) {
    return {values, planes, static_cast<int>(size.area())};
}

/// What BankLayout says of a lane's rows.
struct LaneCells {
    int first_row;
    int cells[lane_rows];

    __device__ LaneCells(const int* layout, int first) : first_row(first) {
#pragma unroll
        for (int row = 0; row < lane_rows; ++row) cells[row] = __ldg(layout + first + row);
    }

    [[nodiscard]] __device__ bool complex(int row) const { return cells[row] == cells[row ^ 1]; }
};

struct StoreResponses {
    const int* layout;
    Planes<float> output;

    [[nodiscard]] __device__ LaneCells rows_from(int first) const { return {layout, first}; }

    __device__ __forceinline__ void operator()(const LaneCells& own, LaneSums sums) const {
        int planes[lane_rows];
#pragma unroll
        for (int row = 0; row < lane_rows; row += 2) {
            const bool complex = own.complex(row);
            const float2 q0 = sums.rows[row];
            const float2 q1 = sums.rows[row + 1];
            sums.rows[row] = {cell_response(complex, q0.x, q1.x),
                              cell_response(complex, q0.y, q1.y)};
            sums.rows[row + 1] = {cell_response(false, q1.x, 0), cell_response(false, q1.y, 0)};
            planes[row] = own.cells[row];
            planes[row + 1] = complex ? BankLayout::no_cell : own.cells[row + 1];
        }
        output.store(sums, planes);
    }
};

/// No filter's gradient exceeds its cell's, so the range of the one serves to scale the other.
template <Precision precision>
struct StoreFilterGradients {
    const int* layout;
    Planes<const float> output_gradient;
    const Summary* ranges;
    Planes<Quad<precision>> quads;

    [[nodiscard]] __device__ LaneCells rows_from(int first) const { return {layout, first}; }

    __device__ __forceinline__ void operator()(const LaneCells& own, const LaneSums& sums) const {
        const float up = frame_scale(ranges, sums.frame).up;
        const auto store = [&](int pixel, float float2::* side) {
            float gradients[lane_rows];
#pragma unroll
            for (int row = 0; row < lane_rows; ++row) {
                const int cell = own.cells[row];
                const float incoming =
                    cell == BankLayout::no_cell ? 0 : output_gradient.at(sums, cell)[pixel];
                const float q = sums.rows[row].*side;
                const float slope = cell_slope(own.complex(row), q, sums.rows[row ^ 1].*side);
                gradients[row] = q * slope * (up * incoming);
            }
#pragma unroll
            for (int row = 0; row < lane_rows; row += 4)
                quads.at(sums, (own.first_row + row) / 4)[pixel] = Quad<precision>::of(
                    {gradients[row], gradients[row + 1], gradients[row + 2], gradients[row + 3]});
        };
        store(0, &float2::x);
        if (quads.has_pair(sums)) store(1, &float2::y);
    }
};

/// The gradients of patches, for a band of their taps that starts at `first_tap`.
struct StorePatchGradients {
    Planes<float> band;
    int first_tap;

    [[nodiscard]] __device__ int rows_from(int first) const { return first - first_tap; }

    __device__ __forceinline__ void operator()(int first_plane, const LaneSums& sums) const {
        int planes[lane_rows];
#pragma unroll
        for (int row = 0; row < lane_rows; ++row) planes[row] = first_plane + row;
        band.store(sums, planes);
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
