#include "hdf5_lock.hpp"

#include <hdf5.h>

namespace striate::data {

std::unique_lock<std::recursive_mutex> lock_hdf5() {
    static std::recursive_mutex mutex;
    std::unique_lock lock(mutex);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // the setting is per thread
    return lock;
}

}  // namespace striate::data
