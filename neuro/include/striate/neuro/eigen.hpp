#pragma once

// Fields as Eigen matrices and back, without copies.

#include <striate/neuro/field.hpp>

#include <Eigen/Core>

namespace striate::neuro {

using Image = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// One grey frame. The matrix must outlive the field.
inline Field view_of(Image& image, double pixels_per_degree) {
    return {image.data(), Device::cpu,
            Layout::image({{image.rows(), image.cols()}, pixels_per_degree})};
}

inline Eigen::Map<Image> as_matrix(const Field& field, Index frame = 0, Index channel = 0) {
    return {field.plane(frame, channel).data(), field.grid().size.height, field.grid().size.width};
}

}  // namespace striate::neuro
