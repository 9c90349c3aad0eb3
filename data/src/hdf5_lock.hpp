#pragma once

#include <mutex>

namespace striate::data {

/// Hold this during every HDF5 call, destructors included: the library is not always built
/// thread-safe, and reading overlaps writing. It also silences HDF5's own error printing.
std::unique_lock<std::recursive_mutex> lock_hdf5();

}  // namespace striate::data
