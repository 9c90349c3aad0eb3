#pragma once

#include <striate/neuro/receptive_field.hpp>

#include "backend/backend.hpp"
#include "core/border_fold.hpp"

namespace striate::neuro {

/// The backend's bank, with the border of its gradient folded back.
class CellBank {
public:
    CellBank(const Setup& setup, Index kernel, Index stride, std::vector<backend::BankCell> cells);

    void forward(const float* input, float* output, Index frames) const {
        bank_->forward(input, output, frames);
    }
    void backward(const float* input, const float* output_gradient, float* input_gradient,
                  Index frames) const;

private:
    Index channels_;
    std::unique_ptr<backend::Bank> bank_;
    std::unique_ptr<BorderFold> fold_;
};

/// Refuses a bank that would not fit the backend or any real machine.
void check_bank_size(double kernel, Index cells);

/// The Gabor with sin in place of cos.
Gabor quadrature_of(Gabor gabor);

backend::ChannelTaps channel_taps(Index channel, std::span<const double> taps, double gain);

}  // namespace striate::neuro
