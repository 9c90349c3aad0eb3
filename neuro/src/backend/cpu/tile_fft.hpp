#pragma once

#include "backend/cpu/extension.hpp"
#include "backend/cpu/kernels.hpp"

namespace striate::neuro::backend::cpu {

/// Overlap-save: the output in tiles, each the valid part of one circular correlation.
/// Two tiles of a plane share a complex FFT, as its real and imaginary parts. Tiles of different
/// planes never do, so no frame sees another's rounding error.
struct Tiling {
    Size fft;
    Size step;   ///< Output pixels in a tile.
    Size count;  ///< Tiles in a plane.
    double cost;

    /// The cheapest tiling.
    static Tiling choose(const Correlation& shape);

    [[nodiscard]] Index pairs() const { return ceil_div<Index>(count.area(), 2); }
    [[nodiscard]] Index top(Index tile) const { return tile / count.width * step.height; }
    [[nodiscard]] Index left(Index tile) const { return tile % count.width * step.width; }
};

/// The steps of a 2-D FFT. A tile lies in strips, each `lanes` columns wide and contiguous, so a
/// strip is transformed along y in L1. Along x, `lanes` rows at a time are transposed into a line.
class TileFft {
public:
    explicit TileFft(Size size)
        : size_(size),
          down_(size.height),
          across_(size.width),
          strip_stride_((2 * size.height + 1) * lanes()) {}  // odd, to spread over cache sets

    [[nodiscard]] Index lanes() const { return kernels_.lanes; }
    [[nodiscard]] Index strips() const { return size_.width / lanes(); }
    [[nodiscard]] Index lines() const { return size_.height / lanes(); }
    [[nodiscard]] Index tile_floats() const { return strips() * strip_stride_; }
    [[nodiscard]] Index line_floats() const { return 2 * size_.width * lanes(); }

    /// `part` is 0 for the real part and 1 for the imaginary.
    void write_row(float* tile, Index y, Index part, const float* row) const {
        kernels_.copy_vectors({row, lanes()}, {tile + (2 * y + part) * lanes(), strip_stride_},
                              strips());
    }
    /// Columns `first` to `first + count` of a row. `scratch` holds a whole one.
    const float* read_row(const float* tile, Index y, Index part, Index first, Index count,
                          float* scratch) const {
        const Index strip = first / lanes();
        kernels_.copy_vectors(
            {tile + strip * strip_stride_ + (2 * y + part) * lanes(), strip_stride_},
            {scratch, lanes()}, ceil_div(first + count, lanes()) - strip);
        return scratch + first % lanes();
    }

    void transform_strip(float* tile, Index strip, Direction direction) const {
        kernels_.fft(down_, tile + strip * strip_stride_, 2 * lanes(), direction);
    }
    void transform_strips(float* tile, Direction direction) const {
        for (Index strip = 0; strip < strips(); ++strip) transform_strip(tile, strip, direction);
    }
    void forward_line(const float* tile, Index index, float* line) const {
        kernels_.transpose_blocks({tile + index * block(), strip_stride_}, {line, block()},
                                  strips());
        kernels_.fft(across_, line, 2 * lanes(), Direction::forward);
    }
    void inverse_line(float* line, Index index, float* tile) const {
        kernels_.fft(across_, line, 2 * lanes(), Direction::inverse);
        kernels_.transpose_blocks({line, block()}, {tile + index * block(), strip_stride_},
                                  strips());
    }

private:
    [[nodiscard]] Index block() const { return 2 * lanes() * lanes(); }

    const Kernels& kernels_ = kernels();
    Size size_;
    FftPlan down_;
    FftPlan across_;
    Index strip_stride_;
};

}  // namespace striate::neuro::backend::cpu
