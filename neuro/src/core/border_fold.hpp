#pragma once

#include <striate/neuro/context.hpp>

namespace striate::neuro {

/// The adjoint of extending an image by its border: each pixel collects the gradient of every
/// position where it stands.
class BorderFold {
public:
    BorderFold(Context& context, Size image, Size radius, Border border, Index max_planes);

    [[nodiscard]] Size padded_size() const { return padded_size_; }
    /// Room for the gradient of the extended planes.
    [[nodiscard]] float* padded() const { return padded_.data(); }
    void apply(float* gradient, Index planes) const;

private:
    Context* context_;
    Size image_;
    Size padded_size_;
    Buffer<int> rows_;
    Buffer<int> columns_;
    Buffer<float> padded_;
};

}  // namespace striate::neuro
