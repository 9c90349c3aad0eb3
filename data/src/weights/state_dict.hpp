#pragma once

#include "weights/torch_tensor.hpp"

namespace striate::data {

/// The tensors and plain values in what torch.save was given, under dotted names.
Weights flatten_state_dict(const Pickled& root, const StorageReader& read, Budget& budget);

}  // namespace striate::data
