#pragma once

// The part of CUDA that Striate uses, for an ordinary C++ compiler. See docs/cuda.md.

#include <array>
#include <cstddef>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's names

#define __host__
#define __device__
#define __global__
#define __shared__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))

struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) float4 {
    float x, y, z, w;
};
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};
struct dim3 {
    unsigned x = 1;
};

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration,
    cudaErrorStreamCaptureUnsupported,
};
enum cudaDeviceAttr {
    cudaDevAttrComputeCapabilityMajor,
    cudaDevAttrComputeCapabilityMinor,
    cudaDevAttrMaxSharedMemoryPerBlockOptin,
    cudaDevAttrL2CacheSize,
};
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaMemcpyKind { cudaMemcpyDefault };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal };

using cudaStream_t = struct CUstream_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = cudaGraph_t;

struct cudaLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
    std::size_t dynamicSmemBytes;
    cudaStream_t stream;
};

namespace striate::emulation {

/// Waits for the whole warp, which calls `operation` once on the operands of all its lanes.
using WarpOperands = std::array<void*, 32>;
void join_warp(void* operand, void (*operation)(const WarpOperands&));
void join_block();

using Kernel = void (*)();
cudaError_t allow_shared_bytes(Kernel kernel, int bytes);
cudaError_t launch(const cudaLaunchConfig_t& config, Kernel kernel, std::function<void()> body);

}  // namespace striate::emulation

// In a kernel

inline dim3 threadIdx;
inline dim3 blockIdx;

inline int min(int a, int b) {
    return a < b ? a : b;
}

inline int max(int a, int b) {
    return a < b ? b : a;
}

inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned>(static_cast<unsigned long long>(a) * b >> 32);
}

template <class T>
T __ldg(const T* address) {
    return *address;
}

inline void __syncthreads() {
    striate::emulation::join_block();
}

inline void __syncwarp() {
    striate::emulation::join_warp(nullptr, [](const striate::emulation::WarpOperands&) {});
}

template <class T>
T __shfl_xor_sync(unsigned /*all_lanes*/, T value, int distance) {
    struct Shuffle {
        T sent;
        T received;
        int distance;
    } own{value, value, distance};
    striate::emulation::join_warp(&own, [](const striate::emulation::WarpOperands& lanes) {
        for (int lane = 0; lane < 32; ++lane) {
            auto* shuffle = static_cast<Shuffle*>(lanes[lane]);
            shuffle->received = static_cast<Shuffle*>(lanes[lane ^ shuffle->distance])->sent;
        }
    });
    return own.received;
}

// On the host

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaMemGetInfo(std::size_t* available, std::size_t* total);
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t error);

cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);

cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

template <class Argument>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Argument), cudaFuncAttribute /*which*/, int value) {
    using namespace striate::emulation;
    return allow_shared_bytes(reinterpret_cast<Kernel>(kernel), value);
}

template <class Argument>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Argument),
                               const Argument& argument) {
    using namespace striate::emulation;
    static_assert(sizeof(Argument) <= 4096 && std::is_trivially_copyable_v<Argument>);
    return launch(*config, reinterpret_cast<Kernel>(kernel), [=] { kernel(argument); });
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
