// Sums over pixels, with no transform.
#if defined(STRIATE_DIRECT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STRIATE_DIRECT_INL
#undef STRIATE_DIRECT_INL
#else
#define STRIATE_DIRECT_INL
#endif

#include <algorithm>
#include <limits>

#include "backend/cpu/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace striate::neuro::backend::cpu::HWY_NAMESPACE {

// Eight accumulators, 4 rows by 2 vectors, hide the latency of the multiply-add.
inline void correlate(Rows<const float> from, const float* taps, Size kernel, Rows<float> to,
                      Size size, bool add) {
    constexpr Index rows = 4;
    constexpr Index vectors = 2;
    for (Index y = 0; y < size.height; y += rows)
        for (Index x = 0; x < size.width; x += vectors * lanes) {
            Vector sums[rows * vectors];
            for (Vector& sum : sums) sum = hn::Zero(tag);
            for (Index i = 0; i < kernel.height; ++i)
                for (Index j = 0; j < kernel.width; ++j) {
                    const Vector tap = hn::Set(tag, taps[i * kernel.width + j]);
                    const float* corner = from.data + (y + i) * from.stride + x + j;
                    HWY_UNROLL(8)
                    for (Index k = 0; k < rows * vectors; ++k) {
                        const float* at = corner + k / vectors * from.stride + k % vectors * lanes;
                        sums[k] = hn::MulAdd(tap, hn::LoadU(tag, at), sums[k]);
                    }
                }
            HWY_UNROLL(8)
            for (Index k = 0; k < rows * vectors; ++k) {
                const Index row = y + k / vectors;
                const Index column = x + k % vectors * lanes;
                const Index left = size.width - column;
                if (row >= size.height || left <= 0) continue;
                float* at = to.data + row * to.stride + column;
                store_some(add ? hn::Add(sums[k], load_some(at, left)) : sums[k], at, left);
            }
        }
}

inline Summary summarize(const float* values, const float* weights, Index length) {
    const hn::Repartition<double, Tag> wide;
    constexpr float infinity = std::numeric_limits<float>::infinity();
    auto lower = hn::Zero(wide);
    auto upper = hn::Zero(wide);
    Vector least = hn::Set(tag, infinity);
    Vector most = hn::Set(tag, -infinity);
    for (Index i = 0; i < length; i += lanes) {
        const auto used = hn::FirstN(tag, static_cast<std::size_t>(std::min(length - i, lanes)));
        Vector value = load_some(values + i, length - i);
        if (weights != nullptr) value = hn::Mul(value, load_some(weights + i, length - i));
        lower = hn::Add(lower, hn::PromoteLowerTo(wide, value));
        upper = hn::Add(upper, hn::PromoteUpperTo(wide, value));
        least = hn::MaskedMinOr(least, used, least, value);
        most = hn::MaskedMaxOr(most, used, most, value);
    }
    return {hn::ReduceSum(wide, hn::Add(lower, upper)), hn::ReduceMin(tag, least),
            hn::ReduceMax(tag, most)};
}

}  // namespace striate::neuro::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
