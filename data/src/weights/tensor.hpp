#pragma once

#include <striate/data/weights.hpp>

#include <array>
#include <bit>
#include <string_view>

namespace striate::data {

static_assert(std::endian::native == std::endian::little, "weight files are read without swapping");

/// What the formats call a type.
struct DTypeNames {
    DType dtype;
    Index bytes;
    std::string_view safetensors;
    std::string_view torch_storage;
};

inline constexpr auto dtypes = std::to_array<DTypeNames>({
    {DType::boolean, 1, "BOOL", "BoolStorage"},
    {DType::uint8, 1, "U8", "ByteStorage"},
    {DType::int8, 1, "I8", "CharStorage"},
    {DType::int16, 2, "I16", "ShortStorage"},
    {DType::int32, 4, "I32", "IntStorage"},
    {DType::int64, 8, "I64", "LongStorage"},
    {DType::float16, 2, "F16", "HalfStorage"},
    {DType::bfloat16, 2, "BF16", "BFloat16Storage"},
    {DType::float32, 4, "F32", "FloatStorage"},
    {DType::float64, 8, "F64", "DoubleStorage"},
});

const DTypeNames& names_of(DType dtype);

/// The bytes of a contiguous tensor. Throws if the shape is beyond any file.
Index bytes_of(DType dtype, std::span<const Index> shape);

/// Throws unless the tensor has the `bytes` that its type and shape call for.
void require_bytes(const Tensor& tensor, Index bytes);

}  // namespace striate::data
