#include "hdf5_lock.hpp"

#include <hdf5.h>

namespace striate::data {

std::unique_lock<std::recursive_mutex> lock_hdf5() {
    static std::recursive_mutex mutex;
    std::unique_lock lock(mutex);
    // The library's handler would close again, and crash on, a file whose close met a full disk.
    [[maybe_unused]] static const herr_t no_handler = H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // the setting is per thread
    return lock;
}

}  // namespace striate::data
