#pragma once

#include <striate/neuro/context.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace striate::test {

/// Runs the calling test case once on each device. Without a GPU, the CUDA run is a visible skip.
inline neuro::Device each_device() {
    const auto device = GENERATE(neuro::Device::cpu, neuro::Device::cuda);
    if (device != neuro::available_devices().back() && device == neuro::Device::cuda)
        SKIP("no GPU");
    UNSCOPED_INFO("on " << (device == neuro::Device::cpu ? "the CPU" : "CUDA"));
    return device;
}

}  // namespace striate::test
