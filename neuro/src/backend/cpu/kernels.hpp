#pragma once

// The inner loops of the CPU backend, compiled once for each instruction set.
//
// The FFT works on "elements": `lanes` real parts followed by `lanes` imaginary parts, aligned to
// the vector. Each lane is a transform of its own, so a butterfly never shuffles.

#include <array>
#include <cstdint>

#include "backend/backend.hpp"
#include "backend/cpu/fft_plan.hpp"

namespace striate::neuro::backend::cpu {

inline constexpr Index max_lanes = 16;
inline constexpr Index most_mixed_tiles = 4;

enum class Direction { forward, inverse };

/// Rows of floats, `stride` apart.
template <class T>
struct Rows {
    T* data;
    Index stride;
};

/// What the lanes of a bank's FFT hold: q0 + i·q1 of a complex cell, or q0 of two simple cells.
struct LaneCells {
    std::array<std::int32_t, max_lanes> complex = {};
    std::array<std::array<float, max_lanes>, 2> scale = {};  ///< Of the real and imaginary parts.
    std::array<std::array<Index, max_lanes>, 2> map = {};    ///< Offset of a part's output, or −1.
    bool has_pairs = false;
};

struct Kernels {
    Index lanes;

    /// Transforms elements that lie `stride` floats apart.
    void (*fft)(const FftPlan& plan, float* data, Index stride, Direction direction);
    /// Copies `count` unaligned vectors.
    void (*copy_vectors)(Rows<const float> from, Rows<float> to, Index count);
    /// Transposes `count` blocks of lanes × lanes complex numbers, each `lanes` elements long.
    void (*transpose_blocks)(Rows<const float> from, Rows<float> to, Index count);
    /// line ← line·conj(spectrum). A real spectrum holds one vector for each element.
    void (*multiply)(float* line, const float* spectrum, Index count, bool real_spectrum);
    /// sum ← sum + a·conj(b)
    void (*accumulate_product)(float* sum, const float* a, const float* b, Index count);

    /// Correlates `size` pixels directly. It may read up to 3 rows and 2 vectors past them.
    void (*correlate)(Rows<const float> from, const float* taps, Size kernel, Rows<float> to,
                      Size size, bool add);

    /// For each tile, line[f] (+)= Σ over t of spectra[f, t]·input[f, t]. An input holds complex
    /// scalars.
    void (*mix_terms)(Rows<float> lines, const float* spectra, Rows<const float> inputs,
                      Index tiles, Index count, Index terms, bool add);
    /// Its adjoint: input[f, t] += Σ over lanes of conj(spectra[f, t])·line[f].
    void (*unmix_terms)(const float* line, const float* spectra, float* input, Index count,
                        Index terms);
    /// Writes the responses to `count` elements as a row of each cell's map.
    void (*write_cells)(const LaneCells& cells, Rows<float> elements, Index count, float* maps);
    /// Replaces `count` elements by their gradient, given a row of each cell's.
    void (*cell_gradients)(const LaneCells& cells, Rows<float> elements, Index count,
                           const float* maps);

    Summary (*summarize)(const float* values, const float* weights, Index length);
};

/// For the widest instruction set of this processor that STRIATE_MAX_ISA allows.
const Kernels& kernels();

}  // namespace striate::neuro::backend::cpu
