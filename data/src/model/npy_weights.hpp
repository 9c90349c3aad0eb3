#pragma once

#include <striate/neuro/options.hpp>

#include <filesystem>

namespace striate::data {

/// A whole .npy file as plain numbers: integers are not scaled, as pixels would be.
neuro::Array read_npy_weights(const std::filesystem::path& path);

}  // namespace striate::data
