#pragma once

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming): cuFFT's names

using cufftHandle = int;
enum cufftResult { CUFFT_SUCCESS, CUFFT_ALLOC_FAILED, CUFFT_INVALID_VALUE, CUFFT_EXEC_FAILED };
enum cufftType { CUFFT_R2C, CUFFT_C2R };

cufftResult cufftCreate(cufftHandle* plan);
cufftResult cufftDestroy(cufftHandle plan);
cufftResult cufftSetAutoAllocation(cufftHandle plan, int automatic);
cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* lengths,
                                long long* input_layout, long long input_stride,
                                long long input_distance, long long* output_layout,
                                long long output_stride, long long output_distance, cufftType type,
                                long long batch, std::size_t* work_bytes);
cufftResult cufftSetWorkArea(cufftHandle plan, void* work_area);
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream);
cufftResult cufftExecR2C(cufftHandle plan, float* pixels, float2* spectrum);
cufftResult cufftExecC2R(cufftHandle plan, float2* spectrum, float* pixels);

// NOLINTEND(readability-identifier-naming)
