// Stands in for the CUDA backend in a build without it.

#include <striate/neuro/error.hpp>

#include "backend/backend.hpp"

namespace striate::neuro::backend {

bool cuda_available() {
    return false;
}

std::unique_ptr<Backend> make_cuda_backend(Context& /*context*/) {
    fail("cannot use CUDA: this build has none; build where nvcc is on the PATH, or use the CPU");
}

}  // namespace striate::neuro::backend
