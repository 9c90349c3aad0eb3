#pragma once

// Seeded problems for a backend, and arrays that notice a stray access.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "support/devices.hpp"

namespace striate::test {

using namespace neuro;
using namespace neuro::backend;

/// Which channels the filters of a cell read.
enum class Wiring { one_channel, any };

inline Correlation centered(Size input, Size kernel, Border border, Index planes) {
    return {input, input, kernel, {kernel.height / 2, kernel.width / 2}, border, planes};
}

inline BankDesign bank_design(Size input, Index channels, Index kernel, Index stride,
                              Index frames) {
    return {.input = input,
            .output = {(input.height - 1) / stride + 1, (input.width - 1) / stride + 1},
            .channels = channels,
            .kernel = kernel,
            .stride = stride,
            .max_frames = frames,
            .gradients = true,
            .cells = {}};
}

class Random {
public:
    explicit Random(int seed) : engine_(seed) {}

    /// Both ends are included.
    Index between(Index low, Index high) {
        return low + static_cast<Index>(engine_() % static_cast<std::uint64_t>(high - low + 1));
    }

    Index odd_up_to(Index high) { return 2 * between(0, (high - 1) / 2) + 1; }
    Border border() { return static_cast<Border>(between(0, 3)); }

    /// Uniform in [low, 1]·magnitude.
    std::vector<float> values(Index count, float magnitude = 1, float low = -1) {
        std::vector<float> result(count);
        for (float& value : result)
            value = magnitude * (low + (1 - low) * static_cast<float>(engine_() >> 40) * 0x1p-24F);
        return result;
    }

    /// A sum of this many separable terms, or for 0, of no structure. Never symmetric.
    Taps taps(Size size, int terms, float low = -1) {
        Taps result{size, std::vector<double>(size.area())};
        if (terms == 0) std::ranges::copy(values(size.area(), 1, low), result.values.begin());
        for (int term = 0; term < terms; ++term) {
            const auto column = values(size.height, 1, low);
            const auto row = values(size.width, 1, low);
            for (Index tap = 0; tap < size.area(); ++tap)
                result.values[tap] += double{column[tap / size.width]} * row[tap % size.width];
        }
        return result;
    }

    /// Simple and complex cells in no order, with gains that span six decades.
    std::vector<BankCell> cells(const BankDesign& design, Index count, Wiring wiring,
                                float low = -1) {
        std::vector<BankCell> result(count);
        for (BankCell& cell : result) {
            const float gain = std::pow(10.0F, static_cast<float>(between(-3, 3)));
            const Index own_channel = between(0, design.channels - 1);
            const auto filter = [&] {
                std::vector<ChannelTaps> taps;
                for (Index channel = 0; channel < design.channels; ++channel)
                    if (wiring == Wiring::one_channel ? channel == own_channel : between(0, 1) == 1)
                        taps.push_back({channel, values(design.kernel * design.kernel, gain, low)});
                return taps;
            };
            cell.complex = between(0, 1) == 1;
            cell.q0 = filter();
            if (cell.complex) cell.q1 = filter();
        }
        return result;
    }

private:
    std::mt19937_64 engine_;
};

/// Floats on a device, at an address that suits no wider type and with NaNs on either side.
class Array {
public:
    Array(Context& context, std::vector<float> values) : context_(context) {
        values.insert(values.begin(), margin, NAN);
        values.insert(values.end(), margin, NAN);
        buffer_ = context.upload(values);
    }
    Array(Context& context, Index count) : Array(context, std::vector<float>(count, NAN)) {}

    [[nodiscard]] float* data() const { return buffer_.data() + margin; }

    /// Requires that every value was written, and nothing else.
    [[nodiscard]] std::vector<float> read() const {
        const auto all = context_.download(buffer_.data(), buffer_.size());
        std::vector<float> values(all.begin() + margin, all.end() - margin);
        const auto is_finite = [](float value) { return std::isfinite(value); };
        REQUIRE(std::ranges::count_if(values, is_finite) == std::ssize(values));
        REQUIRE(std::ranges::count_if(all, is_finite) == std::ssize(values));
        return values;
    }

private:
    static constexpr Index margin = 65;

    Context& context_;
    Buffer<float> buffer_;
};

/// Item `index` of `count` equal ones.
template <class T>
std::span<const T> item(const std::vector<T>& values, Index index, Index count) {
    const std::size_t size = values.size() / count;
    return std::span(values).subspan(index * size, size);
}

inline double peak(std::span<const float> values) {
    double result = 0;
    for (const float value : values) result = std::max<double>(result, std::abs(value));
    return result;
}

inline double absolute_sum(std::span<const float> values) {
    double result = 0;
    for (const float value : values) result += std::abs(value);
    return result;
}

/// A plane with `before` pixels of border above and to the left, and as many after as fill `size`.
inline std::vector<double> extended(std::span<const float> plane, Size input, Size before,
                                    Size size, Border border) {
    const auto source = [border](Index position, Index length) -> Index {
        while (position < 0 || position >= length) {
            if (border == Border::zero) return -1;
            if (border == Border::nearest) position = position < 0 ? 0 : length - 1;
            if (border == Border::periodic) position += position < 0 ? length : -length;
            if (border == Border::mirror) position = (position < 0 ? 0 : 2 * length) - 1 - position;
        }
        return position;
    };
    std::vector<double> result;
    for (Index y = 0; y < size.height; ++y) {
        const Index row = source(y - before.height, input.height);
        for (Index x = 0; x < size.width; ++x) {
            const Index column = source(x - before.width, input.width);
            result.push_back(row < 0 || column < 0 ? 0 : plane[row * input.width + column]);
        }
    }
    return result;
}

/// Σ weights[i, j]·pixels[i, j], where a row of `pixels` is `pitch` long.
template <class Weight>
double dot(const Weight* weights, Size size, const double* pixels, Index pitch) {
    double sum = 0;
    for (Index i = 0; i < size.height; ++i)
        for (Index j = 0; j < size.width; ++j)
            sum += weights[i * size.width + j] * pixels[i * pitch + j];
    return sum;
}

}  // namespace striate::test
