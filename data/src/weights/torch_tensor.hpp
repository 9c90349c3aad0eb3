#pragma once

#include <striate/data/weights.hpp>

#include "weights/pickle.hpp"

namespace striate::data {

/// A run of values that the file holds beside its pickle, and that tensors are views of.
struct TorchStorage {
    std::string key;
    DType dtype;
    Index bytes = 0;
    Index first = 0;  ///< The value that offsets count from. Not 0 only in the oldest files.

    /// From its persistent id: ("storage", type, key, device, size[, view]).
    TorchStorage(const Pickled& id, Budget& budget);
};

/// The bytes of the storage with this key, valid as long as the file is being read.
using StorageReader = std::function<std::string_view(const std::string& key)>;

/// A contiguous copy of the view that (storage, offset, shape, strides, ...) describes.
Tensor rebuild_tensor(const Pickled& arguments, const StorageReader& read, Budget& budget);

}  // namespace striate::data
