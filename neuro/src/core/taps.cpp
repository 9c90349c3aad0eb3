#include <striate/neuro/taps.hpp>

#include <cmath>
#include <numeric>

namespace striate::neuro {

Taps Taps::zeros(Index radius_down, Index radius_across) {
    const Size size{2 * radius_down + 1, 2 * radius_across + 1};
    return {size, std::vector<double>(static_cast<std::size_t>(size.area()))};
}

double Taps::sum() const {
    return std::reduce(values.begin(), values.end());
}

double Taps::absolute_sum() const {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus{},
                                 [](double value) { return std::abs(value); });
}

}  // namespace striate::neuro
