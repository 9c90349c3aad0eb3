#pragma once

#include <striate/neuro/context.hpp>

#include "backend/cpu/for_each.hpp"
#include "backend/host_device.hpp"
#ifdef __CUDACC__
#include "backend/cuda/for_each.cuh"
#endif

namespace striate::neuro::backend {

/// Calls formula(Index plane, int row, int column) for every pixel, on the context's device, in no
/// set order. `formula` is a struct with a STRIATE_HOST_DEVICE call operator. The build gives every
/// source that includes this header to nvcc, where there is one.
template <class Formula>
void for_each(Context& context, Index planes, Size size, const Formula& formula) {
    if (planes == 0 || size.area() == 0) return;
#ifdef __CUDACC__
    if (context.device() == Device::cuda) return cuda::for_each(context, planes, size, formula);
#endif
    cpu::for_each(context, planes, size, formula);
}

}  // namespace striate::neuro::backend
