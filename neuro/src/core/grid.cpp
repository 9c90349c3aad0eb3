#include <striate/neuro/grid.hpp>

#include <striate/neuro/error.hpp>

namespace striate::neuro {
namespace {

/// The grid of `size` pixels, `step` old ones apart, whose first lies at old index `first`.
Grid resampled(const Grid& grid, Size size, Index step, double first) {
    const auto shift = [&](Index count, Index old_count) {
        return (first + static_cast<double>((count - 1) * step - (old_count - 1)) / 2) /
               grid.pixels_per_degree;
    };
    return {size,
            grid.pixels_per_degree / static_cast<double>(step),
            {grid.center.x + shift(size.width, grid.size.width),
             grid.center.y - shift(size.height, grid.size.height)}};
}

}  // namespace

Grid Grid::strided(Index stride) const {
    return resampled(*this, {ceil_div(size.height, stride), ceil_div(size.width, stride)}, stride,
                     0);
}

Grid Grid::pooled(Index block) const {
    return resampled(*this, {size.height / block, size.width / block}, block,
                     static_cast<double>(block - 1) / 2);
}

void Grid::validate() const {
    if (size.height < 1 || size.width < 1 || size.height > max_side || size.width > max_side)
        fail("each side of an image must be from 1 to {} pixels, got {}x{}", max_side, size.width,
             size.height);
    if (!(pixels_per_degree >= 1e-6 && pixels_per_degree <= 1e6))
        fail("pixels_per_degree must be from 1e-6 to 1e6, got {}", pixels_per_degree);
}

}  // namespace striate::neuro
