#pragma once

#include <striate/data/weights.hpp>

#include "input/file.hpp"

// Errors give the cause, and leave naming the file to the caller.
namespace striate::data {

Weights read_safetensors(const File& file);
/// What torch.save writes since PyTorch 1.6.
Weights read_torch_zip(const std::filesystem::path& path, Index file_size);
/// What it wrote before.
Weights read_torch_legacy(const File& file);

}  // namespace striate::data
