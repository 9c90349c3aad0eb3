#pragma once

// Random numbers as a pure function of a key and a position, so that neither batches nor threads
// can change them.

#include <cstdint>
#include <string_view>

#include "core/vector_math.hpp"

namespace striate::neuro {

struct RandomBits {
    std::uint32_t first;
    std::uint32_t second;
};

/// Threefry-2x32 with 20 rounds (Salmon et al. 2011). It only adds, rotates and xors, which every
/// vector unit does quickly.
STRIATE_HOST_DEVICE RandomBits threefry(std::uint64_t key, std::uint32_t a, std::uint32_t b) {
    const auto k0 = static_cast<std::uint32_t>(key);
    const auto k1 = static_cast<std::uint32_t>(key >> 32);
    const std::uint32_t k2 = k0 ^ k1 ^ 0x1BD11BDAU;
    const auto round = [&](int turn) {
        a += b;
        b = ((b << turn) | (b >> (32 - turn))) ^ a;
    };
    a += k0, b += k1;
    round(13), round(15), round(26), round(6), a += k1, b += k2 + 1;
    round(17), round(29), round(16), round(24), a += k2, b += k0 + 2;
    round(13), round(15), round(26), round(6), a += k0, b += k1 + 3;
    round(17), round(29), round(16), round(24), a += k1, b += k2 + 4;
    round(13), round(15), round(26), round(6), a += k2, b += k0 + 5;
    return {a, b};
}

/// In [0, 1).
STRIATE_HOST_DEVICE float uniform_from(std::uint32_t bits) {
    return static_cast<float>(static_cast<std::int32_t>(bits >> 8)) * 0x1p-24F;
}

/// Box–Muller. The radius has 31 bits, so the tails reach 6.5σ.
STRIATE_HOST_DEVICE float normal_from(RandomBits bits) {
    const float u = static_cast<float>(static_cast<std::int32_t>(bits.first >> 1 | 1)) * 0x1p-31F;
    return sqrtf(fabsf(2 * log_positive(u))) * cos_turns(uniform_from(bits.second) - 0.5F);
}

/// The key of an independent stream that `name` picks out of `seed`.
inline std::uint64_t derive_seed(std::uint64_t seed, std::string_view name) {
    for (const char letter : name) {
        const RandomBits bits = threefry(seed, static_cast<unsigned char>(letter), 0);
        seed = std::uint64_t{bits.second} << 32 | bits.first;
    }
    return seed;
}

}  // namespace striate::neuro
