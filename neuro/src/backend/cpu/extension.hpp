#pragma once

#include <algorithm>
#include <vector>

#include "backend/backend.hpp"
#include "backend/border.hpp"

namespace striate::neuro::backend::cpu {

/// An image with its border around it, read without being built. Coordinates count from the top
/// left of the border. Past its far edges the extension is zero.
class Extension {
public:
    Extension(Size image, Size before, Size extended, Border border)
        : image_(image),
          left_(before.width),
          rows_(sources(extended.height, before.height, image.height, border)),
          columns_(sources(extended.width, before.width, image.width, border)) {}

    /// All that a correlation reads.
    explicit Extension(const Correlation& shape)
        : Extension(shape.input, shape.before,
                    {shape.output.height + shape.kernel.height - 1,
                     shape.output.width + shape.kernel.width - 1},
                    shape.border) {}

    /// `count` values of row `y`, from column `x`: in `plane` itself if it has them all, or else
    /// in `scratch`.
    const float* row(const float* plane, Index y, Index x, Index count, float* scratch) const {
        const Index source = y < std::ssize(rows_) ? rows_[y] : -1;
        const Index stop = source < 0 ? x : std::clamp(std::ssize(columns_), x, x + count);
        const Index inside = std::clamp(left_, x, stop);
        const Index outside = std::clamp(left_ + image_.width, inside, stop);
        const float* line = plane + std::max<Index>(source, 0) * image_.width;
        if (outside - inside == count) return line + (x - left_);

        const auto extend = [&](Index from, Index to) {
            for (Index i = from; i < to; ++i)
                scratch[i - x] = columns_[i] < 0 ? 0 : line[columns_[i]];
        };
        extend(x, inside);
        if (inside < outside)
            std::copy_n(line + (inside - left_), outside - inside, scratch + (inside - x));
        extend(outside, stop);
        std::fill(scratch + (stop - x), scratch + count, 0.0F);
        return scratch;
    }

private:
    static std::vector<int> sources(Index count, Index before, Index length, Border border) {
        std::vector<int> result(count);
        for (Index i = 0; i < count; ++i)
            result[i] = static_cast<int>(border_source(i - before, length, border));
        return result;
    }

    Size image_;
    Index left_;
    std::vector<int> rows_;
    std::vector<int> columns_;
};

}  // namespace striate::neuro::backend::cpu
