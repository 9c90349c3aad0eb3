#include "backend/cuda/runtime.hpp"

#include <striate/neuro/error.hpp>

namespace striate::neuro::backend::cuda {

void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // or the host application's next check would report it again
    fail("CUDA could not {}: {}", action, cudaGetErrorString(status));
}

int device_attribute(cudaDeviceAttr attribute) {
    int device = 0;
    int value = 0;
    check(cudaGetDevice(&device), "find the GPU");
    check(cudaDeviceGetAttribute(&value, attribute, device), "query the GPU");
    return value;
}

}  // namespace striate::neuro::backend::cuda
