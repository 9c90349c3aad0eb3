#pragma once

// What the parts of the emulated GPU ask of each other.

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>

namespace striate::emulation {

/// An H100's, so that every kernel can run.
inline constexpr std::size_t most_shared_bytes = 227 << 10;

/// Ends the program, for what is undefined on a GPU.
[[noreturn]] void violation(const char* message);

/// Work runs as late as CUDA allows, so that a missing synchronisation shows.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
/// Runs all that is enqueued. Fails during a capture.
cudaError_t drain();

/// The host faults on device memory unless it is open, as it is while enqueued work runs.
void open_device_memory(bool open);

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& body);

}  // namespace striate::emulation
