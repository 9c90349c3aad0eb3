#pragma once

#include <striate/neuro/context.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

namespace striate::test {

/// Runs the calling test case once on each device that is present.
inline neuro::Device each_device() {
    const auto device = GENERATE(from_range(neuro::available_devices()));
    UNSCOPED_INFO("on " << (device == neuro::Device::cpu ? "the CPU" : "CUDA"));
    return device;
}

}  // namespace striate::test
