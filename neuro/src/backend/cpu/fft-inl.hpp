// The FFT's butterflies, and the products of spectra.
#if defined(STRIATE_FFT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STRIATE_FFT_INL
#undef STRIATE_FFT_INL
#else
#define STRIATE_FFT_INL
#endif

#include "backend/cpu/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace striate::neuro::backend::cpu::HWY_NAMESPACE {

/// a − i·b and a + i·b
HWY_INLINE void quarter_turns(const Complex& a, const Complex& b, Complex& minus, Complex& plus) {
    minus = {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)};
    plus = {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)};
}

// Each is X[k] = Σ x[n]·exp(−2πi·nk/N), in place.

HWY_INLINE void dft(Complex (&x)[2]) {
    const Complex sum = x[0] + x[1];
    x[1] = x[0] - x[1];
    x[0] = sum;
}

HWY_INLINE void dft(Complex (&x)[3]) {
    const Complex sum = x[1] + x[2];
    const Complex odd = scaled(hn::Set(tag, 0.8660254037844386F), x[1] - x[2]);
    quarter_turns(scale_add(-0.5F, sum, x[0]), odd, x[1], x[2]);
    x[0] = x[0] + sum;
}

HWY_INLINE void dft(Complex (&x)[4]) {
    const Complex even = x[0] + x[2];
    const Complex odd = x[1] + x[3];
    quarter_turns(x[0] - x[2], x[1] - x[3], x[1], x[3]);
    x[0] = even + odd;
    x[2] = even - odd;
}

HWY_INLINE void dft(Complex (&x)[5]) {
    constexpr float cos1 = 0.30901699437494745F;
    constexpr float cos2 = -0.8090169943749475F;
    constexpr float sin1 = 0.9510565162951535F;
    constexpr float sin2 = 0.5877852522924731F;
    const Complex sum1 = x[1] + x[4];
    const Complex sum2 = x[2] + x[3];
    const Complex difference1 = x[1] - x[4];
    const Complex difference2 = x[2] - x[3];
    quarter_turns(scale_add(cos2, sum2, scale_add(cos1, sum1, x[0])),
                  scale_add(sin2, difference2, scaled(hn::Set(tag, sin1), difference1)), x[1],
                  x[4]);
    quarter_turns(scale_add(cos1, sum2, scale_add(cos2, sum1, x[0])),
                  scale_add(-sin1, difference2, scaled(hn::Set(tag, sin2), difference1)), x[2],
                  x[3]);
    x[0] = x[0] + sum1 + sum2;
}

// Good–Thomas: 2 and 3 share no factor, so no twiddles come between them.
HWY_INLINE void dft(Complex (&x)[6]) {
    Complex even[3] = {x[0] + x[3], x[2] + x[5], x[4] + x[1]};
    Complex odd[3] = {x[0] - x[3], x[2] - x[5], x[4] - x[1]};
    dft(even);
    dft(odd);
    x[0] = even[0], x[4] = even[1], x[2] = even[2];
    x[3] = odd[0], x[1] = odd[1], x[5] = odd[2];
}

HWY_INLINE void dft(Complex (&x)[8]) {
    constexpr float root_half = 0.7071067811865476F;
    Complex even[4] = {x[0], x[2], x[4], x[6]};
    Complex odd[4] = {x[1], x[3], x[5], x[7]};
    dft(even);
    dft(odd);
    // odd[1]·(1 − i) and odd[3]·(1 + i)
    const Complex first{hn::Add(odd[1].re, odd[1].im), hn::Sub(odd[1].im, odd[1].re)};
    const Complex third{hn::Sub(odd[3].re, odd[3].im), hn::Add(odd[3].im, odd[3].re)};
    x[0] = even[0] + odd[0], x[4] = even[0] - odd[0];
    x[1] = scale_add(root_half, first, even[1]), x[5] = scale_add(-root_half, first, even[1]);
    quarter_turns(even[2], odd[2], x[2], x[6]);
    x[3] = scale_add(-root_half, third, even[3]), x[7] = scale_add(root_half, third, even[3]);
}

/// Knowing that a value is also in memory, GCC reads it for each use, through a copy on the stack.
HWY_INLINE Vector load_once(const float* from) {
    Vector value = hn::Load(tag, from);
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    asm("" : "+v"(value.raw));
#endif
    return value;
}

// With real and imaginary parts exchanged, the forward DFT is the inverse one and a twiddle is its
// conjugate. So the inverse differs only in that exchange and in twiddling first.
template <int Radix, bool Inverse, bool Twiddled>
HWY_INLINE void butterfly(float* data, Index leg, const float* twiddles) {
    constexpr Index re = Inverse ? lanes : 0;
    constexpr Index im = Inverse ? 0 : lanes;
    Complex x[Radix];
    HWY_UNROLL(8)
    for (Index r = 0; r < Radix; ++r) {
        x[r] = {load_once(data + r * leg + re), load_once(data + r * leg + im)};
        if (Twiddled && Inverse && r > 0) x[r] = x[r] * broadcast(twiddles + 2 * (r - 1));
    }
    dft(x);
    HWY_UNROLL(8)
    for (Index r = 0; r < Radix; ++r) {
        if (Twiddled && !Inverse && r > 0) x[r] = x[r] * broadcast(twiddles + 2 * (r - 1));
        hn::Store(x[r].re, tag, data + r * leg + re);
        hn::Store(x[r].im, tag, data + r * leg + im);
    }
}

template <int Radix, bool Inverse>
HWY_NOINLINE void run_pass(const FftPlan::Pass& pass, float* data, Index length, Index stride) {
    const Index span = pass.span;
    const Index leg = span * stride;
    const float* twiddles = pass.twiddles.data();
    for (float* block = data; block != data + length * stride; block += Radix * leg) {
        butterfly<Radix, Inverse, false>(block, leg, nullptr);
        for (Index j = 1; j < span; ++j)
            butterfly<Radix, Inverse, true>(block + j * stride, leg,
                                            twiddles + j * 2 * (Radix - 1));
    }
}

template <bool Inverse>
void run_pass(const FftPlan::Pass& pass, float* data, Index length, Index stride) {
    switch (pass.radix) {
        case 2:
            return run_pass<2, Inverse>(pass, data, length, stride);
        case 3:
            return run_pass<3, Inverse>(pass, data, length, stride);
        case 4:
            return run_pass<4, Inverse>(pass, data, length, stride);
        case 5:
            return run_pass<5, Inverse>(pass, data, length, stride);
        case 6:
            return run_pass<6, Inverse>(pass, data, length, stride);
        default:
            return run_pass<8, Inverse>(pass, data, length, stride);
    }
}

inline void fft(const FftPlan& plan, float* data, Index stride, Direction direction) {
    if (direction == Direction::forward) {
        for (const auto& pass : plan.passes) run_pass<false>(pass, data, plan.length, stride);
    } else {
        for (auto pass = plan.passes.rbegin(); pass != plan.passes.rend(); ++pass)
            run_pass<true>(*pass, data, plan.length, stride);
    }
}

inline void copy_vectors(Rows<const float> from, Rows<float> to, Index count) {
    for (Index i = 0; i < count; ++i)
        hn::StoreU(hn::LoadU(tag, from.data + i * from.stride), tag, to.data + i * to.stride);
}

inline void transpose_blocks(Rows<const float> from, Rows<float> to, Index count) {
    for (Index i = 0; i < count; ++i)
        for (const Index part : {Index{0}, lanes}) {
            Vector block[lanes];
            HWY_UNROLL(16)
            for (Index k = 0; k < lanes; ++k)
                block[k] = hn::Load(tag, from.data + i * from.stride + k * element + part);
            transpose(block);
            HWY_UNROLL(16)
            for (Index k = 0; k < lanes; ++k)
                hn::Store(block[k], tag, to.data + i * to.stride + k * element + part);
        }
}

inline void multiply(float* line, const float* spectrum, Index count, bool real_spectrum) {
    for (Index i = 0; i < count; ++i) {
        const Complex value = load(line + i * element);
        store(real_spectrum ? scaled(hn::Load(tag, spectrum + i * lanes), value)
                            : times_conjugate(value, load(spectrum + i * element)),
              line + i * element);
    }
}

inline void accumulate_product(float* sum, const float* a, const float* b, Index count) {
    for (Index at = 0; at < count * element; at += element)
        store(load(sum + at) + times_conjugate(load(a + at), load(b + at)), sum + at);
}

}  // namespace striate::neuro::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
