#include "v1/cell_bank.hpp"

#include <striate/neuro/error.hpp>

#include <algorithm>
#include <numbers>

namespace striate::neuro {

CellBank::CellBank(const Setup& setup, Index kernel, Index stride,
                   std::vector<backend::BankCell> cells)
    : channels_(setup.input().channel_count()) {
    const Grid& grid = setup.input().grid;
    bank_ = setup.context.backend().make_bank(
        {grid.size, grid.strided(stride).size, channels_, kernel, stride, setup.border,
         setup.precision, setup.max_frames, setup.gradients, std::move(cells)});
    if (setup.gradients)
        fold_ = std::make_unique<BorderFold>(setup.context, grid.size, Size{kernel / 2, kernel / 2},
                                             setup.border, setup.max_frames * channels_);
}

void CellBank::backward(const float* input, const float* output_gradient, float* input_gradient,
                        Index frames) const {
    bank_->backward(input, output_gradient, fold_->padded(), frames);
    fold_->apply(input_gradient, frames * channels_);
}

void check_bank_size(double kernel, Index cells) {
    constexpr double max_taps = 1 << 28;
    if (kernel > backend::max_bank_kernel)
        fail("its kernels are {:.6g} pixels wide, and the limit is {}", kernel,
             backend::max_bank_kernel);
    if (kernel * kernel * static_cast<double>(cells) > max_taps)
        fail("{} kernels {} pixels wide exceed the limit of {} taps in all", cells, kernel,
             max_taps);
}

Gabor quadrature_of(Gabor gabor) {
    gabor.phase -= std::numbers::pi / 2;
    return gabor;
}

backend::ChannelTaps channel_taps(Index channel, std::span<const double> taps, double gain) {
    backend::ChannelTaps result{channel, std::vector<float>(taps.size())};
    // Far down an envelope's tail, a tap would be denormal, and slow.
    std::ranges::transform(taps, result.values.begin(), [&](double tap) {
        return std::abs(gain * tap) < 1e-30 ? 0 : static_cast<float>(gain * tap);
    });
    return result;
}

}  // namespace striate::neuro
