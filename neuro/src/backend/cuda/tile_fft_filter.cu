// Correlation by overlap-save in one kernel. A block takes two tiles of a plane as the real and
// imaginary parts of one, transforms it in shared memory, multiplies and transforms back, so the
// image crosses the memory bus once each way.
//
// With y = 4a + b and x = 16c + d, the transform has three stages: over a, over b and c together,
// and over d. Each works in place, with a frequency's digit taking the place of a position's, so
// that ky = a + (side/4)·b and kx = c + (side/16)·d. The inverse retraces those steps.

#include <algorithm>
#include <complex>
#include <numbers>

#include "backend/cuda/complex.cuh"
#include "backend/cuda/divisor.cuh"
#include "backend/cuda/extension.cuh"
#include "backend/cuda/launch.cuh"
#include "backend/cuda/methods.hpp"

namespace striate::neuro::backend::cuda {
namespace {

constexpr int b_radix = 4;
constexpr int d_radix = 16;

template <int side>
struct FilterTiles {
    static constexpr int a_radix = side / b_radix;
    static constexpr int c_radix = side / d_radix;
    static constexpr int threads = b_radix * side;
    static constexpr int resident_blocks = side == 64 ? 3 : 1;
    /// A run is the values that differ only in d. A gap after each keeps lanes in separate banks.
    static constexpr int runs = side * c_radix;
    static constexpr std::size_t shared_bytes = sizeof(float2) * runs * (d_radix + 1);

    ExtendedInput input;
    float* output;
    const float2* spectrum;  ///< [d, run]
    const float2* twiddles;  ///< exp(−2πi·k/side)
    Size size;
    Size valid;  ///< The outputs of a tile.
    Divisor pairs_per_plane;
    Divisor tiles_across;

    struct Corner {
        int top;
        int left;
    };

    __device__ void operator()() const {
        const auto [plane, pair] = pairs_per_plane.divide(block_index());
        // If a plane has an odd number of tiles, the last one's partner lies below the output.
        const Corner real = corner(2 * pair);
        const Corner imaginary = corner(2 * pair + 1);
        const int b = thread_index() / side;
        const int x = thread_index() % side;
        const auto reals = input.column(plane, real.top + b, real.left + x);
        const auto imaginaries = input.column(plane, imaginary.top + b, imaginary.left + x);
        float2 column[a_radix];

#pragma unroll
        for (Index a = 0; a < a_radix; ++a)
            column[a] = {reals[b_radix * a], imaginaries[b_radix * a]};
        fft<Direction::forward>(column);
#pragma unroll
        for (int a = 0; a < a_radix; ++a) at(a, b, x / d_radix, x % d_radix) = column[a];

        // Between the two barriers, each warp has two values of a to itself.
        __syncthreads();
        transform_b_and_c<Direction::forward>();
        __syncwarp();
        filter_runs();
        __syncwarp();
        transform_b_and_c<Direction::inverse>();
        __syncthreads();

#pragma unroll
        for (int a = 0; a < a_radix; ++a) column[a] = at(a, b, x / d_radix, x % d_radix);
        fft<Direction::inverse>(column);
        store<&float2::x>(column, plane, real, b, x);
        store<&float2::y>(column, plane, imaginary, b, x);
    }

    [[nodiscard]] __device__ Corner corner(int tile) const {
        const auto [y, x] = tiles_across.divide(tile);
        return {y * static_cast<int>(valid.height), x * static_cast<int>(valid.width)};
    }

    static __device__ float2& at(int run, int d) {
        return shared_memory<float2>()[run * (d_radix + 1) + d];
    }

    static __device__ float2& at(int a, int b, int c, int d) {
        return at((a * b_radix + b) * c_radix + c, d);
    }

    template <Direction direction>
    __device__ __forceinline__ void transform_b_and_c() const {
        const int a = thread_index() / d_radix;
        const int d = thread_index() % d_radix;
        float2 values[b_radix][c_radix];
        const auto each = [](auto visit) {
#pragma unroll
            for (int i = 0; i < b_radix * c_radix; ++i) visit(i / c_radix, i % c_radix);
        };
        const auto twiddle = [&](float2& value, int digit, int other) {
            if (digit > 0)
                value = twiddled<direction>(value, __ldg(twiddles + Index{digit} * other));
        };
        const auto join_a_to_b = [&](int b, int c) { twiddle(values[b][c], b, a); };
        const auto join_c_to_d = [&](int b, int c) { twiddle(values[b][c], c, d); };

        each([&](int b, int c) { values[b][c] = at(a, b, c, d); });
        direction == Direction::forward ? each(join_a_to_b) : each(join_c_to_d);
        fft<direction>(values);
        direction == Direction::forward ? each(join_c_to_d) : each(join_a_to_b);
        each([&](int b, int c) { at(a, b, c, d) = values[b][c]; });
    }

    /// The last stage, the product with the kernel's spectrum, and the first stage back.
    __device__ __forceinline__ void filter_runs() const {
        constexpr int turns = runs / threads;
#pragma unroll
        for (int turn = 0; turn < turns; ++turn) {
            const int run = (thread_index() / warp_size * turns + turn) * warp_size +
                            thread_index() % warp_size;
            float2 values[d_radix];
#pragma unroll
            for (int d = 0; d < d_radix; ++d) values[d] = at(run, d);
            fft<Direction::forward>(values);
#pragma unroll
            for (int d = 0; d < d_radix; ++d)
                values[d] = times(values[d], __ldg(spectrum + run + Index{d} * runs));
            fft<Direction::inverse>(values);
#pragma unroll
            for (int d = 0; d < d_radix; ++d) at(run, d) = values[d];
        }
    }

    template <float float2::* part>
    __device__ __forceinline__ void store(const float2 (&column)[a_radix], int plane, Corner tile,
                                          int b, int x) const {
        if (x >= valid.width || tile.left + x >= size.width) return;
        const int rows =
            min(static_cast<int>(valid.height), static_cast<int>(size.height) - tile.top) - b;
        Index pixel = (plane * size.height + tile.top + b) * size.width + tile.left + x;
#pragma unroll
        for (int a = 0; a < a_radix; ++a, pixel += b_radix * size.width) {
            if (b_radix * a >= rows) break;
            output[pixel] = column[a].*part;
        }
    }
};

/// How tiles of one side cover an output.
struct Tiling {
    Size valid;
    Index across;
    Index pairs;

    Tiling(const Correlation& shape, Index side)
        : valid{side - shape.kernel.height + 1, side - shape.kernel.width + 1},
          across(ceil_div(shape.output.width, valid.width)),
          pairs(ceil_div<Index>(across * ceil_div(shape.output.height, valid.height), 2)) {}
};

template <int side>
class TileFftFilter final : public Filter {
public:
    using Kernel = FilterTiles<side>;

    static double cost(const Correlation& shape) {
        const auto shared_limit = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
        if (std::max(shape.kernel.height, shape.kernel.width) > side ||
            Kernel::shared_bytes > static_cast<std::size_t>(shared_limit))
            return impossible;
        // A block that has its multiprocessor to itself cannot hide its loads.
        const double per_point = Kernel::resident_blocks > 1 ? 135 : 175;
        return per_point * side * side * static_cast<double>(Tiling(shape, side).pairs);
    }

    TileFftFilter(Context& context, const Correlation& shape, const Taps& taps)
        : context_(context),
          size_(shape.output),
          tiling_(shape, side),
          extension_(context, shape, {Index{2} * side, side}) {
        std::vector<Complex> roots;
        std::vector<float2> twiddles;
        for (int k = 0; k < side; ++k) {
            roots.push_back(std::polar(1.0, -2 * std::numbers::pi * k / side));
            twiddles.push_back(rounded(roots.back()));
        }
        twiddles_ = context.upload(twiddles);
        spectrum_ = context.upload(spectrum_of(taps, roots));
    }

    void apply(const float* input, float* output, Index planes) override {
        launch(context_, planes * tiling_.pairs,
               Kernel{extension_.of(input), output, spectrum_.data(), twiddles_.data(), size_,
                      tiling_.valid, Divisor(tiling_.pairs), Divisor(tiling_.across)},
               Kernel::shared_bytes);
    }

private:
    using Complex = std::complex<double>;

    static float2 rounded(Complex value) {
        return {static_cast<float>(value.real()), static_cast<float>(value.imag())};
    }

    /// Conjugated, normalised, and in the order in which the kernel meets the frequencies.
    static std::vector<float2> spectrum_of(const Taps& taps, const std::vector<Complex>& roots) {
        const auto [height, width] = taps.size;
        std::vector<Complex> rows(height * side);
        for (Index y = 0; y < height; ++y)
            for (Index kx = 0; kx < side; ++kx)
                for (Index x = 0; x < width; ++x)
                    rows[y * side + kx] += taps.values[y * width + x] * roots[kx * x % side];

        std::vector<float2> spectrum;
        for (Index d = 0; d < d_radix; ++d) {
            for (Index run = 0; run < Kernel::runs; ++run) {
                const Index row = run / Kernel::c_radix;
                const Index ky = row / b_radix + Kernel::a_radix * (row % b_radix);
                const Index kx = run % Kernel::c_radix + Kernel::c_radix * d;
                Complex sum = 0;
                for (Index y = 0; y < height; ++y)
                    sum += rows[y * side + kx] * roots[ky * y % side];
                spectrum.push_back(rounded(std::conj(sum) / double{side * side}));
            }
        }
        return spectrum;
    }

    Context& context_;
    Size size_;
    Tiling tiling_;
    Extension extension_;
    Buffer<float2> twiddles_;
    Buffer<float2> spectrum_;
};

using SmallTiles = TileFftFilter<64>;
using LargeTiles = TileFftFilter<128>;

}  // namespace

double tile_fft_cost(const Correlation& shape) {
    return std::min(SmallTiles::cost(shape), LargeTiles::cost(shape));
}

std::unique_ptr<Filter> make_tile_fft_filter(Context& context, const Correlation& shape,
                                             const Taps& taps) {
    if (SmallTiles::cost(shape) <= LargeTiles::cost(shape))
        return std::make_unique<SmallTiles>(context, shape, taps);
    return std::make_unique<LargeTiles>(context, shape, taps);
}

}  // namespace striate::neuro::backend::cuda
