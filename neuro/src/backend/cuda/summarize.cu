// A warp summarises each piece of a row, and then each row's pieces.

#include <algorithm>
#include <cmath>
#include <functional>

#include "backend/cuda/operations.hpp"
#include "backend/cuda/sums.cuh"

namespace striate::neuro::backend::cuda {
namespace {

struct Products {
    const float* values;
    const float* weights;

    __device__ Summary operator[](Index index) const {
        const float value = values[index] * (weights ? weights[index] : 1.0F);
        return {value, value, value};
    }
};

template <class Source>
struct Summarize {
    static constexpr int threads = 128;
    static constexpr int warps = threads / warp_size;

    Source source;       ///< [rows, length]
    Summary* summaries;  ///< [rows, pieces]
    Index rows;
    Index length;
    Index pieces;

    __device__ void operator()() const {
        const Index task = Index{block_index()} * warps + thread_index() / warp_size;
        if (task >= rows * pieces) return;
        const int lane = thread_index() % warp_size;
        const Index piece_length = ceil_div(length, pieces);
        const Index row_start = task / pieces * length;
        const Index start = task % pieces * piece_length;
        const Index end = start + piece_length < length ? start + piece_length : length;

        Summary own{0, INFINITY, -INFINITY};
#pragma unroll 8
        for (Index index = start + lane; index < end; index += warp_size) {
            const Summary next = source[row_start + index];
            own = {own.sum + next.sum, fminf(own.minimum, next.minimum),
                   fmaxf(own.maximum, next.maximum)};
        }
        const Summary all{across_warp(own.sum, std::plus{}),
                          across_warp(own.minimum, [](float a, float b) { return fminf(a, b); }),
                          across_warp(own.maximum, [](float a, float b) { return fmaxf(a, b); })};
        if (lane == 0) summaries[task] = all;
    }
};

template <class Source>
void summarize_pieces(Context& context, Source source, Index rows, Index length, Index pieces,
                      Summary* summaries) {
    using Kernel = Summarize<Source>;
    launch(context, ceil_div<Index>(rows * pieces, Kernel::warps),
           Kernel{source, summaries, rows, length, pieces});
}

}  // namespace

void summarize(Context& context, const float* values, const float* weights, Index rows,
               Index length, Summary* summaries, Summary* scratch) {
    constexpr Index shortest_piece = 1024;
    constexpr Index most_pieces = 1024;
    const Index pieces = std::clamp<Index>(length / shortest_piece, 1, most_pieces);
    if (pieces == 1)
        return summarize_pieces(context, Products{values, weights}, rows, length, 1, summaries);

    const Index batch = summary_scratch_size / pieces;
    for (Index first = 0; first < rows; first += batch) {
        const Index count = std::min(batch, rows - first);
        const Index start = first * length;
        const Products products{values + start, weights ? weights + start : nullptr};
        summarize_pieces(context, products, count, length, pieces, scratch);
        summarize_pieces(context, scratch, count, pieces, 1, summaries + first);
    }
}

}  // namespace striate::neuro::backend::cuda
