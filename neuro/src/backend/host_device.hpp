#pragma once

// Marks a formula that is written once and compiled for both the CPU and the GPU. It is always
// inlined, so that the CPU's loop around it can be vectorised.
#ifdef __CUDACC__
#define STRIATE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define STRIATE_HOST_DEVICE inline __attribute__((always_inline))
#endif
