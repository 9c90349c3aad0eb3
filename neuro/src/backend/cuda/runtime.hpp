#pragma once

#include <striate/neuro/context.hpp>

#include <cuda_runtime.h>

namespace striate::neuro::backend::cuda {

/// Throws "CUDA could not <action>: <reason>" unless `status` is a success.
void check(cudaError_t status, const char* action);

/// An attribute of the current GPU.
int device_attribute(cudaDeviceAttr attribute);

inline cudaStream_t stream_of(const Context& context) {
    return static_cast<cudaStream_t>(context.stream());
}

}  // namespace striate::neuro::backend::cuda
