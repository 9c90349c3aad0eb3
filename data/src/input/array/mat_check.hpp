#pragma once

#include "input/file.hpp"

// What matio does not check in a level 5 MAT file, and would give made-up values for.
namespace striate::data {

/// Throws unless the file has room for the lengths that its variables state.
void check_mat_lengths(const File& file);
/// Throws unless each compressed variable matches its checksum, and each array has the values that
/// its shape calls for. It costs as much as reading them.
void check_mat_contents(const File& file);

}  // namespace striate::data
