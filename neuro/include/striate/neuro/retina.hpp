#pragma once

// From light to firing rates: the pointwise stages around a receptive field.

#include <striate/neuro/stage.hpp>

namespace striate::neuro {

/// Weber contrast, light/background − 1. It refuses negative light. A black frame gives 0.
struct Contrast {
    /// In the input's unit. By default, each channel's mean over its frame.
    std::optional<double> background = {};

    static constexpr std::string_view kind = "contrast";
    void keys(Keys& keys);
};

/// An ON and an OFF cell for each channel: max(0, baseline ± gain·input), in spikes/s.
/// The ON channels come first.
struct OnOff {
    double gain = 1;  ///< Spikes/s for a unit of input.
    double baseline = 0;

    static constexpr std::string_view kind = "on_off";
    void keys(Keys& keys);
};

/// Noise on a rate r, as in VOneNet (Dapello et al. 2020), with ξ standard normal.
struct Noise {
    enum class Mode {
        none,      ///< r
        neuronal,  ///< max(0, r + ξ·√(max(scale·r + level, 0) + 1e-4)/scale)
        gaussian,  ///< max(0, r + scale·ξ)
    };
    Mode mode = Mode::neuronal;
    double scale = 0.35;
    double level = 0.07;

    static constexpr std::string_view kind = "noise";
    void keys(Keys& keys);
};

std::vector<Output> describe(const Contrast& stage, const Wiring& wiring);
std::vector<Output> describe(const OnOff& stage, const Wiring& wiring);
std::vector<Output> describe(const Noise& stage, const Wiring& wiring);
std::unique_ptr<Operation> prepare(const Contrast& stage, const Setup& setup);
std::unique_ptr<Operation> prepare(const OnOff& stage, const Setup& setup);
std::unique_ptr<Operation> prepare(const Noise& stage, const Setup& setup);

}  // namespace striate::neuro
