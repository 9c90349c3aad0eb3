// The V1 bank's inner loops. Each lane holds other cells.
#if defined(STRIATE_BANK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STRIATE_BANK_INL
#undef STRIATE_BANK_INL
#else
#define STRIATE_BANK_INL
#endif

#include <algorithm>

#include "backend/cell.hpp"
#include "backend/cpu/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace striate::neuro::backend::cpu::HWY_NAMESPACE {

// Four sums at once keep eight chains of multiply-adds in flight. The more of them that are tiles,
// the fewer spectra are read.
template <Index Tiles, Index Frequencies>
HWY_INLINE void mix_some(Rows<float> lines, const float* spectra, Rows<const float> inputs,
                         Index first, Index terms, bool add) {
    Complex sums[Tiles * Frequencies];
    const auto sum_at = [&](Index i) {
        return lines.data + i % Tiles * lines.stride + (first + i / Tiles) * element;
    };
    HWY_UNROLL(4)
    for (Index i = 0; i < Tiles * Frequencies; ++i)
        sums[i] = add ? load(sum_at(i)) : Complex{hn::Zero(tag), hn::Zero(tag)};
    for (Index t = 0; t < terms; ++t) {
        HWY_UNROLL(4)
        for (Index i = 0; i < Tiles * Frequencies; ++i) {
            const Index term = (first + i / Tiles) * terms + t;
            if (i % Tiles == 0) {  // the spectra come from L3 or beyond
                constexpr Index ahead = 1024;
                __builtin_prefetch(spectra + term * element + ahead);
                if (lanes == 16) __builtin_prefetch(spectra + term * element + ahead + lanes);
            }
            const Complex k = load(spectra + term * element);
            const Complex x = broadcast(inputs.data + i % Tiles * inputs.stride + term * 2);
            sums[i].re = hn::NegMulAdd(k.im, x.im, hn::MulAdd(k.re, x.re, sums[i].re));
            sums[i].im = hn::MulAdd(k.im, x.re, hn::MulAdd(k.re, x.im, sums[i].im));
        }
    }
    HWY_UNROLL(4)
    for (Index i = 0; i < Tiles * Frequencies; ++i) store(sums[i], sum_at(i));
}

template <Index Tiles>
void mix_tiles(Rows<float> lines, const float* spectra, Rows<const float> inputs, Index count,
               Index terms, bool add) {
    constexpr Index step = most_mixed_tiles / Tiles;
    Index f = 0;
    for (; f + step <= count; f += step)
        mix_some<Tiles, step>(lines, spectra, inputs, f, terms, add);
    for (; f < count; ++f) mix_some<Tiles, 1>(lines, spectra, inputs, f, terms, add);
}

inline void mix_terms(Rows<float> lines, const float* spectra, Rows<const float> inputs,
                      Index tiles, Index count, Index terms, bool add) {
    constexpr std::array versions{mix_tiles<1>, mix_tiles<2>, mix_tiles<3>, mix_tiles<4>};
    versions[tiles - 1](lines, spectra, inputs, count, terms, add);
}

// A transpose turns `lanes` sums across vectors into one sum of vectors.
inline void unmix_terms(const float* line, const float* spectra, float* input, Index count,
                        Index terms) {
    const Index products = count * terms;
    Index term = 0;
    for (Index first = 0; first < products; first += lanes / 2) {
        Vector block[lanes];
        HWY_UNROLL(8)
        for (Index k = 0; k < lanes / 2; ++k) {
            Complex product{hn::Zero(tag), hn::Zero(tag)};
            if (first + k < products) {
                product = times_conjugate(load(line), load(spectra + (first + k) * element));
                if (++term == terms) term = 0, line += element;
            }
            block[2 * k] = product.re;
            block[2 * k + 1] = product.im;
        }
        transpose(block);
        const Index left = 2 * (products - first);
        Vector sum = load_some(input + 2 * first, left);
        for (const Vector& row : block) sum = hn::Add(sum, row);
        store_some(sum, input + 2 * first, left);
    }
}

inline void write_cells(const LaneCells& shared, Rows<float> elements, Index count, float* maps) {
    const auto complex = shared.complex;
    const auto scale = shared.scale;
    for (Index x = 0; x < count; ++x) {
        float* HWY_RESTRICT at = elements.data + x * elements.stride;
        HWY_UNROLL(1)  // left rolled, the loop becomes one vector step
        for (Index lane = 0; lane < lanes; ++lane) {
            const float re = at[lane];
            const float im = at[lanes + lane];
            at[lane] = scale[0][lane] * cell_response(complex[lane] != 0, re, im);
            at[lanes + lane] = scale[1][lane] * cell_response(false, im, 0);
        }
    }
    for (Index part = 0; part < (shared.has_pairs ? 2 : 1); ++part)
        for (Index x = 0; x < count; x += lanes) {
            Vector block[lanes];
            HWY_UNROLL(16)
            for (Index k = 0; k < lanes; ++k)
                block[k] =
                    hn::Load(tag, elements.data + std::min(x + k, count - 1) * elements.stride +
                                      part * lanes);
            transpose(block);
            HWY_UNROLL(16)
            for (Index lane = 0; lane < lanes; ++lane)
                if (const Index map = shared.map[part][lane]; map >= 0)
                    store_some(block[lane], maps + map + x, count - x);
        }
}

inline void cell_gradients(const LaneCells& shared, Rows<float> elements, Index count,
                           const float* maps) {
    const auto complex = shared.complex;
    for (Index x = 0; x < count; x += lanes) {
        HWY_ALIGN float incoming[lanes * element];
        for (Index part = 0; part < 2; ++part) {
            Vector block[lanes];
            HWY_UNROLL(16)
            for (Index lane = 0; lane < lanes; ++lane) {
                const Index map = shared.map[part][lane];
                block[lane] = map >= 0 ? load_some(maps + map + x, count - x) : hn::Zero(tag);
            }
            transpose(block);
            const Vector scale = hn::LoadU(tag, shared.scale[part].data());
            HWY_UNROLL(16)
            for (Index k = 0; k < lanes; ++k)
                hn::Store(hn::Mul(scale, block[k]), tag, incoming + k * element + part * lanes);
        }
        for (Index k = 0; k < std::min(lanes, count - x); ++k) {
            float* HWY_RESTRICT at = elements.data + (x + k) * elements.stride;
            const float* gradient = incoming + k * element;
            HWY_UNROLL(1)
            for (Index lane = 0; lane < lanes; ++lane) {
                const float re = at[lane];
                const float im = at[lanes + lane];
                const float first = gradient[lane] * cell_slope(complex[lane] != 0, re, im);
                const float second = gradient[lanes + lane] * cell_slope(false, im, 0);
                at[lane] = re * first;
                at[lanes + lane] = im * (complex[lane] != 0 ? first : second);
            }
        }
    }
}

}  // namespace striate::neuro::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
