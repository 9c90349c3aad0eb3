#pragma once

#include <cufft.h>

namespace striate::neuro::backend::cuda {

/// The functions of cuFFT that the backend calls.
struct CufftLibrary {
    decltype(&cufftCreate) create;
    decltype(&cufftDestroy) destroy;
    decltype(&cufftSetAutoAllocation) set_auto_allocation;
    decltype(&cufftMakePlanMany64) make_plan;
    decltype(&cufftSetWorkArea) set_work_area;
    decltype(&cufftSetStream) set_stream;
    decltype(&cufftExecR2C) forward;
    decltype(&cufftExecC2R) inverse;
};

/// Loads cuFFT on the first call, so that a program which never needs it starts without it.
const CufftLibrary& cufft_library();

}  // namespace striate::neuro::backend::cuda
