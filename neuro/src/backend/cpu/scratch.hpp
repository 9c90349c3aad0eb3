#pragma once

#include <striate/neuro/context.hpp>

#include <algorithm>

#include "backend/cpu/kernels.hpp"

namespace striate::neuro::backend::cpu {

/// Equal, aligned blocks of floats: usually one for each worker.
class Scratch {
public:
    Scratch() = default;
    Scratch(Context& context, Index blocks, Index floats)
        : stride_(ceil_div(floats, max_lanes) * max_lanes),
          memory_(context.allocate<float>(blocks * stride_)) {}

    float* operator[](Index block) const { return memory_.data() + block * stride_; }
    [[nodiscard]] Index stride() const { return stride_; }
    void clear() const { std::fill_n(memory_.data(), memory_.size(), 0.0F); }

private:
    Index stride_ = 0;
    Buffer<float> memory_;
};

}  // namespace striate::neuro::backend::cpu
