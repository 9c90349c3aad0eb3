#pragma once

// A kernel here is a struct: its members are the arguments, `threads` is the size of its blocks,
// and its call operator is the body. Grids and blocks have one dimension.

#include <algorithm>
#include <climits>
#include <cstddef>

#include "backend/cuda/runtime.hpp"

namespace striate::neuro::backend::cuda {

inline constexpr int warp_size = 32;

__device__ inline int thread_index() {
    return static_cast<int>(threadIdx.x);
}

__device__ inline int block_index() {
    return static_cast<int>(blockIdx.x);
}

extern __shared__ float4 dynamic_shared_memory[];

/// The block's shared memory, of the size given to launch().
template <class T>
__device__ T* shared_memory() {
    return reinterpret_cast<T*>(dynamic_shared_memory);
}

/// How many blocks should fit on a multiprocessor, which caps the registers of each.
template <class Kernel>
inline constexpr int resident_blocks = 1;
template <class Kernel>
    requires(Kernel::resident_blocks > 0)
inline constexpr int resident_blocks<Kernel> = Kernel::resident_blocks;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, resident_blocks<Kernel>)
    run_kernel(const __grid_constant__ Kernel kernel) {
    kernel();
}

/// Enqueues `kernel` on the context's current stream.
template <class Kernel>
void launch(const Context& context, Index blocks, const Kernel& kernel,
            std::size_t shared_bytes = 0) {
    constexpr std::size_t default_shared_bytes = 48 << 10;
    if (blocks == 0) return;
    if (shared_bytes > default_shared_bytes)
        check(cudaFuncSetAttribute(run_kernel<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
              "reserve shared memory");
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(std::min<Index>(blocks, UINT_MAX)));  // never wraps
    config.blockDim = dim3(Kernel::threads);
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream_of(context);
    check(cudaLaunchKernelEx(&config, run_kernel<Kernel>, kernel), "launch a kernel");
}

}  // namespace striate::neuro::backend::cuda
