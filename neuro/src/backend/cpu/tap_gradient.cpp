// The gradient of the taps is the input's correlation with the output's gradient. For tiles packed
// in pairs, the real part of the complex correlation is the sum of the two real ones.

#include <algorithm>

#include "backend/cpu/operations.hpp"
#include "backend/cpu/scratch.hpp"
#include "backend/cpu/tile_fft.hpp"

namespace striate::neuro::backend::cpu {
namespace {

class FftTapGradient final : public TapGradient {
public:
    FftTapGradient(Context& context, const Correlation& shape)
        : context_(context),
          shape_(shape),
          tiling_(Tiling::choose(shape)),
          fft_(tiling_.fft),
          input_(shape),
          gradient_(shape.output, {}, shape.output, Border::zero),
          most_shares_(std::min<Index>(16, shape.max_planes * tiling_.pairs())),
          sums_(context, most_shares_, fft_.lines() * fft_.line_floats()),
          tiles_(context, 2 * std::min<Index>(context.threads(), most_shares_), fft_.tile_floats()),
          lines_(context, 2 * Index{context.threads()}, fft_.line_floats()) {}

    void apply(const float* input, const float* output_gradient, float* tap_gradient,
               Index planes) override {
        // The work falls into shares that do not depend on the threads, so neither does the sum.
        const Index pairs = tiling_.pairs();
        const Index shares = std::clamp<Index>(planes * pairs, 1, most_shares_);
        const Index floats = fft_.lines() * fft_.line_floats();
        context_.parallel_for(shares, [&](Index share, int worker) {
            std::fill_n(sums_[share], floats, 0.0F);
            for (Index task = share; task < planes * pairs; task += shares)
                add_pair(input + task / pairs * shape_.input.area(),
                         output_gradient + task / pairs * shape_.output.area(), task % pairs,
                         sums_[share], worker);
        });
        for (Index share = 1; share < shares; ++share)
            std::transform(sums_[0], sums_[0] + floats, sums_[share], sums_[0], std::plus{});

        float* tile = tiles_[0];
        for (Index i = 0; i < fft_.lines(); ++i)
            fft_.inverse_line(sums_[0] + i * fft_.line_floats(), i, tile);
        fft_.transform_strips(tile, Direction::inverse);
        const Index width = shape_.kernel.width;
        const auto area = static_cast<float>(tiling_.fft.area());
        for (Index y = 0; y < shape_.kernel.height; ++y) {
            const float* row = fft_.read_row(tile, y, 0, 0, width, lines_[0]);
            for (Index x = 0; x < width; ++x) tap_gradient[y * width + x] = row[x] / area;
        }
    }

private:
    void add_pair(const float* input, const float* gradient, Index pair, float* sum,
                  Index worker) const {
        float* const tile[] = {tiles_[2 * worker], tiles_[2 * worker + 1]};
        float* const line[] = {lines_[2 * worker], lines_[2 * worker + 1]};
        const Size size = tiling_.fft;
        for (const Index part : {0, 1}) {
            const Index top = tiling_.top(2 * pair + part);
            const Index left = tiling_.left(2 * pair + part);
            for (Index y = 0; y < size.height; ++y) {
                fft_.write_row(tile[0], y, part,
                               input_.row(input, top + y, left, size.width, line[0]));
                const Index count = y < tiling_.step.height ? tiling_.step.width : 0;
                std::copy_n(gradient_.row(gradient, top + y, left, count, line[0]), count, line[1]);
                std::fill(line[1] + count, line[1] + size.width, 0.0F);
                fft_.write_row(tile[1], y, part, line[1]);
            }
        }
        for (float* each : tile) fft_.transform_strips(each, Direction::forward);
        for (Index i = 0; i < fft_.lines(); ++i) {
            fft_.forward_line(tile[0], i, line[0]);
            fft_.forward_line(tile[1], i, line[1]);
            kernels().accumulate_product(sum + i * fft_.line_floats(), line[0], line[1],
                                         size.width);
        }
    }

    Context& context_;
    Correlation shape_;
    Tiling tiling_;
    TileFft fft_;
    Extension input_;
    Extension gradient_;
    Index most_shares_;
    Scratch sums_;
    Scratch tiles_;
    Scratch lines_;
};

}  // namespace

std::unique_ptr<TapGradient> make_tap_gradient(Context& context, const Correlation& shape) {
    return std::make_unique<FftTapGradient>(context, shape);
}

}  // namespace striate::neuro::backend::cpu
