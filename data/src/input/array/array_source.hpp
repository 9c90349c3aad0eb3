#pragma once

#include "input/array/array.hpp"
#include "input/source.hpp"

namespace striate::data {

/// The frames of an array, read a few megabytes at a time.
std::unique_ptr<Source> make_array_source(std::unique_ptr<Array> array,
                                          const std::filesystem::path& path,
                                          const InputOptions& options, neuro::Context& workers);

}  // namespace striate::data
