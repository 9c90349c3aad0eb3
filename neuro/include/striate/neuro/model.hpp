#pragma once

#include <striate/neuro/light.hpp>
#include <striate/neuro/pathway.hpp>

namespace striate::neuro {

/// A pathway with the way that it sees images: what a model file or a preset holds.
struct Model {
    Pathway pathway;
    double pixels_per_degree = 32;
    std::optional<Encoding> encoding = {};  ///< By default it follows from the input's type.
    std::uint64_t seed = 0;
};

struct Preset {
    std::string name;
    std::string summary;
    Model (*make)();
};

const std::vector<Preset>& presets();
Model preset(std::string_view name);

}  // namespace striate::neuro
