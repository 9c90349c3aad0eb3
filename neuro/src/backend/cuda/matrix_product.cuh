#pragma once

// A PackedMatrix times the quads around each pixel, on tensor cores. Both operands are stored as
// the fragments that mma() takes, so a warp loads them through the L1 cache straight into
// registers, with no shared memory and no barrier.

#include "backend/backend.hpp"
#include "backend/cuda/divisor.cuh"
#include "backend/cuda/mma.cuh"
#include "backend/cuda/packed_matrix.hpp"
#include "backend/cuda/quad.hpp"
#include "backend/cuda/sums.cuh"

namespace striate::neuro::backend::cuda {

/// Each frame is scaled by its own peak, so its neighbours in a batch cannot change its rounding.
__device__ inline Scale frame_scale(const Summary* ranges, Index frame) {
    return Scale::for_peak(fmaxf(-__ldg(&ranges[frame].minimum), __ldg(&ranges[frame].maximum)));
}

/// The right operand. Pixel (y, x) owns quads[frame·frame_stride + y·row_stride + x·column_stride].
template <Precision precision>
struct QuadFrames {
    const Quad<precision>* quads;
    const Summary* ranges;  ///< What each frame was scaled by: see frame_scale().
    Index frame_stride;
    int row_stride;
    int column_stride;
};

/// One lane's results: consecutive rows, at an even pixel (x) and the next (y), if there is one.
struct LaneSums {
    int frame;
    int pixel;
    float2 rows[PackedMatrix::lane_rows];
};

template <Precision precision, class Sink>
struct MatrixProduct {
    static constexpr int threads = 128;
    static constexpr int resident_blocks = 2;
    static constexpr int fragments = PackedMatrix::fragments;
    static constexpr int step_quads = PackedMatrix::step_quads;
    /// A strip is the eight consecutive pixels of one mma(). Registers limit a warp to this many.
    static constexpr int strip_pixels = 8;
    static constexpr int warp_strips = 8 / parts<precision>;
    static constexpr int block_strips = threads / warp_size * warp_strips;

    const int* first_steps;
    const int* offsets;
    const uint4* weights;
    const float* gains;
    QuadFrames<precision> frames;
    Sink sink;
    int first_tile;
    int area;
    int strips;
    Divisor tiles;
    Divisor strips_per_frame;
    Divisor width;

    using Sums = float[fragments][warp_strips][4];

    struct Fragment {
        uint4 part[parts<precision>];
    };

    __device__ void operator()() const {
        const auto [group, tile] = tiles.divide(block_index());
        const int first_strip = group * block_strips + thread_index() / warp_size * warp_strips;
        if (first_strip >= strips) return;
        Sums sums = {};
        multiply(first_tile + tile, first_strip, sums);
        deliver(first_tile + tile, first_strip, sums);
    }

    static __device__ int lane() { return thread_index() % warp_size; }

    /// The quad of this lane's pixel in a strip. Past the end, any pixel will do.
    [[nodiscard]] __device__ const Quad<precision>* own_quad(int strip) const {
        const auto [frame, index] = strips_per_frame.divide(min(strip, strips - 1));
        const auto [y, x] = width.divide(min(index * strip_pixels + lane() / step_quads, area - 1));
        return frames.quads + frame * frames.frame_stride +
               (y * frames.row_stride + x * frames.column_stride);
    }

    [[nodiscard]] __device__ int load_offset(int step) const {
        return __ldg(offsets + Index{step} * step_quads + lane() % step_quads);
    }

    [[nodiscard]] __device__ Fragment load_fragment(int step, int fragment) const {
        const uint4* first =
            weights + (Index{step} * fragments + fragment) * parts<precision> * warp_size + lane();
        Fragment result;
#pragma unroll
        for (Index part = 0; part < parts<precision>; ++part)
            result.part[part] = __ldg(first + part * warp_size);
        return result;
    }

    static __device__ __forceinline__ void multiply_add(const Fragment& a, const Quad<precision>& b,
                                                        float (&sums)[4]) {
        if constexpr (precision == Precision::fast) {
            mma(a.part[0], b.part[0], sums);
        } else {
            // Tensor cores truncate, which would bias a running sum (Ootomo & Yokota, 2022). So
            // each step starts from zero, with its small terms first, and is added outside.
            float step[4] = {};
            mma(a.part[1], b.part[0], step);
            mma(a.part[0], b.part[1], step);
            mma(a.part[0], b.part[0], step);
#pragma unroll
            for (int i = 0; i < 4; ++i) sums[i] += step[i];
        }
    }

    template <class Visit>
    static __device__ __forceinline__ void each_sum(Sums& totals, Sums& partials, Visit visit) {
#pragma unroll
        for (int i = 0; i < fragments * warp_strips * 4; ++i) {
            const int fragment = i / 4 / warp_strips;
            const int strip = i / 4 % warp_strips;
            visit(totals[fragment][strip][i % 4], partials[fragment][strip][i % 4]);
        }
    }

    __device__ __forceinline__ void multiply(int tile, int first_strip, Sums& sums) const {
        const int first = __ldg(first_steps + tile);
        const int end = __ldg(first_steps + tile + 1);
        const Quad<precision>* pixels[warp_strips];
        Fragment left[fragments];
        Quad<precision> right[warp_strips];
        int offset = load_offset(first);
        const auto load_step = [&](int step) {
#pragma unroll
            for (int i = 0; i < fragments; ++i) left[i] = load_fragment(step, i);
#pragma unroll
            for (int strip = 0; strip < warp_strips; ++strip) right[strip] = pixels[strip][offset];
            offset = load_offset(step + 1);
        };
        const auto take_steps = [&](int from, int to) {
#pragma unroll 1
            for (int step = from; step < to; ++step) {
#pragma unroll
                for (int i = 0; i < fragments; ++i)
#pragma unroll
                    for (int strip = 0; strip < warp_strips; ++strip)
                        multiply_add(left[i], right[strip], sums[i][strip]);
                load_step(step + 1);
            }
        };

#pragma unroll
        for (int strip = 0; strip < warp_strips; ++strip)
            pixels[strip] = own_quad(first_strip + strip);
        load_step(first);
        if constexpr (precision == Precision::fast) {
            take_steps(first, end);
        } else {
            constexpr int steps_between_settling = 16;
            Sums totals = {};
            for (int step = first; step < end; step += steps_between_settling) {
                take_steps(step, min(step + steps_between_settling, end));
                each_sum(totals, sums, [](float& total, float& sum) { settle(total, sum); });
            }
            each_sum(totals, sums, [](float total, float& sum) { sum += total; });
        }
    }

    __device__ __forceinline__ void deliver(int tile, int first_strip, const Sums& sums) const {
        const int first_row =
            tile * PackedMatrix::tile_rows + lane() / step_quads * PackedMatrix::lane_rows;
        const auto own_rows = sink.rows_from(first_row);
        float row_gains[PackedMatrix::lane_rows];
#pragma unroll
        for (int row = 0; row < PackedMatrix::lane_rows; ++row)
            row_gains[row] = __ldg(gains + first_row + row);
#pragma unroll
        for (int strip = 0; strip < warp_strips; ++strip) {
            const auto [frame, index] = strips_per_frame.divide(first_strip + strip);
            const int pixel = index * strip_pixels + lane() % step_quads * 2;
            if (first_strip + strip >= strips || pixel >= area) continue;
            const float frame_gain = frame_scale(frames.ranges, frame).down;
            LaneSums result{frame, pixel, {}};
#pragma unroll
            for (int row = 0; row < PackedMatrix::lane_rows; ++row) {
                const auto& fragment = sums[row / 2][strip];
                const int column = row % 2 * 2;
                result.rows[row] = {fragment[column] * row_gains[row] * frame_gain,
                                    fragment[column + 1] * row_gains[row] * frame_gain};
            }
            sink(own_rows, result);
        }
    }
};

struct TileRange {
    Index first;
    Index count;
};

/// Computes those tiles' rows at every pixel of `size` in `count` frames. On the device, each lane
/// calls rows = sink.rows_from(first_row) once, and then sink(rows, LaneSums) for its pixels.
template <Precision precision, class Sink>
void multiply(Context& context, const PackedMatrix& matrix, TileRange tiles,
              const QuadFrames<precision>& frames, Index count, Size size, const Sink& sink) {
    using Kernel = MatrixProduct<precision, Sink>;
    if (tiles.count == 0) return;
    const Index strips_per_frame = ceil_div<Index>(size.area(), Kernel::strip_pixels);
    const Index strips = count * strips_per_frame;
    launch(context, ceil_div<Index>(strips, Kernel::block_strips) * tiles.count,
           Kernel{matrix.first_steps.data(), matrix.offsets.data(), matrix.weights.data(),
                  matrix.gains.data(), frames, sink, static_cast<int>(tiles.first),
                  static_cast<int>(size.area()), static_cast<int>(strips), Divisor(tiles.count),
                  Divisor(strips_per_frame), Divisor(size.width)});
}

}  // namespace striate::neuro::backend::cuda
