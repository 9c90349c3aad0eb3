#pragma once

#include <striate/neuro/stage.hpp>

#include <functional>

namespace striate::neuro {

// For stages that see form and not colour. They take RGB as its luminance, and leave other input.

Layout achromatic_input(const Wiring& wiring);

std::unique_ptr<Operation> prepare_achromatic(
    const Setup& setup, const std::function<std::unique_ptr<Operation>(const Setup&)>& prepare);

}  // namespace striate::neuro
