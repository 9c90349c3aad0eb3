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

Index cached_bytes() {
    return device_attribute(cudaDevAttrL2CacheSize) / 3;
}

Index ample_bytes() {
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "query the GPU");
    return static_cast<Index>(total / 512);
}

}  // namespace striate::neuro::backend::cuda
