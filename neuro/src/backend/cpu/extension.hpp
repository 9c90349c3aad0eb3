#pragma once

#include <algorithm>
#include <vector>

#include "backend/backend.hpp"
#include "backend/border.hpp"

namespace striate::neuro::backend::cpu {

inline void prefetch_range(const float* values, Index count) {
    constexpr Index cache_line = 16;
    for (Index i = 0; i < count + cache_line - 1; i += cache_line)
        __builtin_prefetch(values + std::min(i, count), 0, 2);
}

/// An image with its border around it, read without being built. Coordinates count from the top
/// left of the border. Past its far edges the extension is zero.
class Extension {
public:
    Extension(Size image, Size before, Size extended, Border border)
        : image_(image),
          left_(before.width),
          rows_(border_sources(-before.height, extended.height, image.height, border)),
          columns_(border_sources(-before.width, extended.width, image.width, border)) {}

    /// All that a correlation reads.
    explicit Extension(const Correlation& shape)
        : Extension(shape.input, shape.before, footprint(shape), shape.border) {}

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

    /// Starts fetching what row() will read. Rows of a tile lie too far apart for the processor to
    /// foresee.
    void prefetch(const float* plane, Index y, Index x, Index count) const {
        if (y >= std::ssize(rows_) || rows_[y] < 0) return;
        const Index first = std::clamp<Index>(x - left_, 0, image_.width);
        prefetch_range(plane + rows_[y] * image_.width + first,
                       std::min(count, image_.width - first));
    }

private:
    Size image_;
    Index left_;
    std::vector<int> rows_;
    std::vector<int> columns_;
};

}  // namespace striate::neuro::backend::cpu
