#pragma once

#include <striate/neuro/grid.hpp>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace striate::data {

enum class DType { boolean, uint8, int8, int16, int32, int64, float16, bfloat16, float32, float64 };

/// The bytes of one value.
Index size_of(DType dtype);

struct Tensor {
    DType dtype = DType::float32;
    std::vector<Index> shape = {};      ///< Empty for a scalar.
    std::vector<std::byte> bytes = {};  ///< Contiguous, with the last axis varying fastest.

    static Tensor from_floats(std::vector<Index> shape, std::span<const float> values);
    /// Each value, rounded to the nearest float.
    [[nodiscard]] std::vector<float> to_floats() const;

    bool operator==(const Tensor&) const = default;
};

struct Weights {
    std::map<std::string, Tensor, std::less<>> tensors = {};
    std::map<std::string, std::string, std::less<>> metadata = {};
    /// The names in a PyTorch file whose values were left out, because only Python can build them.
    std::vector<std::string> skipped = {};
};

/// Reads safetensors, or what torch.save wrote, whatever the file's name. Nested dictionaries and
/// lists give dotted names, and their numbers and strings become metadata. Nothing in the file is
/// run, and time and memory are in proportion to its size.
Weights read_weights(const std::filesystem::path& path);

/// The file appears whole or not at all. Equal weights give equal files.
void write_safetensors(const std::filesystem::path& path, const Weights& weights,
                       bool overwrite = false);

}  // namespace striate::data
