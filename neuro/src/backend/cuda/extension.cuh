#pragma once

// Kernels apply a border by looking up rows and columns, so their loads have no branches.

#include <cuda_runtime.h>

#include <vector>

#include "backend/backend.hpp"
#include "backend/border.hpp"

namespace striate::neuro::backend::cuda {

/// Planes seen through a border: out[y, x] = Σ taps[i, j]·extended(plane, y + i, x + j).
struct ExtendedInput {
    const float* planes;
    const int* rows;  ///< Where each row starts in its plane, or −1 for zeros.
    const int* columns;
    Index area;

    /// A column from some row downwards. Reading many pixels through one shares their arithmetic.
    struct Column {
        const float* plane;
        const int* rows;
        int column;

        __device__ float operator[](Index y) const {
            const int row = __ldg(rows + y);
            return (row | column) < 0 ? 0 : __ldg(plane + static_cast<unsigned>(row + column));
        }
    };

    [[nodiscard]] __device__ Column column(Index plane, int y, int x) const {
        return {planes + plane * area, rows + y, __ldg(columns + x)};
    }

    __device__ float operator()(Index plane, int y, int x) const { return column(plane, y, x)[0]; }
};

/// Owns the tables of an ExtendedInput. Zeros follow the footprint for `overhang` pixels, which
/// spares whole tiles a test of their bounds.
class Extension {
public:
    Extension(Context& context, const Correlation& shape, Size overhang = {})
        : area_(shape.input.area()) {
        const auto table = [&](Index Size::* axis, Index stride) {
            std::vector<int> offsets = border_sources(-(shape.before.*axis), footprint(shape).*axis,
                                                      shape.input.*axis, shape.border);
            for (int& offset : offsets)
                if (offset >= 0) offset = static_cast<int>(offset * stride);
            offsets.insert(offsets.end(), overhang.*axis, -1);
            return context.upload(offsets);
        };
        rows_ = table(&Size::height, shape.input.width);
        columns_ = table(&Size::width, 1);
    }

    [[nodiscard]] ExtendedInput of(const float* planes) const {
        return {planes, rows_.data(), columns_.data(), area_};
    }

private:
    Buffer<int> rows_;
    Buffer<int> columns_;
    Index area_;
};

}  // namespace striate::neuro::backend::cuda
