#pragma once

#include <striate/neuro/grid.hpp>

#include <functional>
#include <ostream>
#include <string>

namespace striate::data {

/// Writes what an http or https address holds, and throws if that is more than `most_bytes`. Its
/// errors leave naming the address to the caller.
void download(const std::string& address, Index most_bytes, std::ostream& file,
              const std::function<void(Index done, Index total)>& progress);

}  // namespace striate::data
