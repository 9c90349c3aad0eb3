#pragma once

#include <striate/neuro/context.hpp>

#include <cuda_runtime.h>

namespace striate::neuro::backend::cuda {

/// Throws "CUDA could not <action>: <reason>" unless `status` is a success.
void check(cudaError_t status, const char* action);

/// An attribute of the current GPU.
int device_attribute(cudaDeviceAttr attribute);

/// Scratch memory small enough to stay in the L2 cache from one kernel to the next.
Index cached_bytes();

/// Scratch memory large enough that one kernel's work on it fills the GPU.
Index ample_bytes();

inline cudaStream_t stream_of(const Context& context) {
    return static_cast<cudaStream_t>(context.stream());
}

}  // namespace striate::neuro::backend::cuda
