#include "weights/tensor.hpp"

#include <striate/neuro/error.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "input/pixels.hpp"

namespace striate::data {
namespace {

struct BFloat16 {
    std::uint16_t bits;
    explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

template <class Stored, class Via = Stored>
std::vector<float> floats_from(std::span<const std::byte> bytes) {
    std::vector<float> values(bytes.size() / sizeof(Stored));
    for (std::size_t i = 0; i < values.size(); ++i) {
        Stored value;
        std::memcpy(&value, &bytes[i * sizeof value], sizeof value);
        values[i] = static_cast<float>(static_cast<Via>(value));
    }
    return values;
}

}  // namespace

const DTypeNames& names_of(DType dtype) {
    return *std::ranges::find(dtypes, dtype, &DTypeNames::dtype);
}

Index size_of(DType dtype) {
    return names_of(dtype).bytes;
}

Index bytes_of(DType dtype, std::span<const Index> shape) {
    constexpr std::size_t most_axes = 64;  // as in PyTorch and NumPy
    constexpr Index most_bytes = Index{1} << 60;
    if (shape.size() > most_axes)
        fail("a tensor has at most {} axes, got {}", most_axes, shape.size());
    Index bytes = size_of(dtype);
    for (const Index length : shape) {
        if (length < 0 || length > most_bytes / std::max<Index>(bytes, 1))
            fail("the shape {} is impossible", shape);
        bytes *= length;
    }
    return bytes;
}

void require_bytes(const Tensor& tensor, Index bytes) {
    if (const Index wanted = bytes_of(tensor.dtype, tensor.shape); bytes != wanted)
        fail("{} values of shape {} take {} bytes, got {}", names_of(tensor.dtype).safetensors,
             tensor.shape, wanted, bytes);
}

Tensor Tensor::from_floats(std::vector<Index> shape, std::span<const float> values) {
    const auto bytes = std::as_bytes(values);
    Tensor tensor{DType::float32, std::move(shape), {bytes.begin(), bytes.end()}};
    require_bytes(tensor, std::ssize(bytes));
    return tensor;
}

std::vector<float> Tensor::to_floats() const {
    require_bytes(*this, std::ssize(bytes));
    switch (dtype) {
        case DType::boolean:
            return floats_from<std::uint8_t, bool>(bytes);
        case DType::uint8:
            return floats_from<std::uint8_t>(bytes);
        case DType::int8:
            return floats_from<std::int8_t>(bytes);
        case DType::int16:
            return floats_from<std::int16_t>(bytes);
        case DType::int32:
            return floats_from<std::int32_t>(bytes);
        case DType::int64:
            return floats_from<std::int64_t>(bytes);
        case DType::float16:
            return floats_from<Half, double>(bytes);
        case DType::bfloat16:
            return floats_from<BFloat16, double>(bytes);
        case DType::float32:
            return floats_from<float>(bytes);
        case DType::float64:
            return floats_from<double>(bytes);
    }
    throw std::invalid_argument("Tensor::to_floats: not a DType");
}

}  // namespace striate::data
