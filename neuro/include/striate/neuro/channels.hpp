#pragma once

// Stages that combine channels, pixel by pixel. Mix and Join are where branches meet.

#include <striate/neuro/stage.hpp>

namespace striate::neuro {

/// Turns grey or linear RGB light into other signals. Grey stands for R = G = B.
struct Color {
    enum class Space {
        luminance,
        rgb,
        lms,       ///< Cone signals, each 1 for white.
        opponent,  ///< Luminance, L − M and S − (L + M)/2.
    };
    Space to = Space::luminance;

    static constexpr std::string_view kind = "color";
    void keys(Keys& keys);
};

/// Maps black and white to these values, whatever the display's luminance.
struct Rescale {
    double black = 0;
    double white = 1;

    static constexpr std::string_view kind = "rescale";
    void keys(Keys& keys);
};

/// Channel c is Σ weights[c, k]·(channel k of the inputs, taken in order).
struct Mix {
    Array weights;
    std::vector<std::string> channels = {};  ///< Names for the rows of `weights`.

    static constexpr std::string_view kind = "mix";
    void keys(Keys& keys);
    void check() const;
};

/// All the channels of its inputs, in order.
struct Join {
    std::vector<std::string> channels = {};  ///< By default, the inputs' names, made distinct.

    static constexpr std::string_view kind = "join";
    void keys(Keys& keys);
};

std::vector<Output> describe(const Color& stage, const Wiring& wiring);
std::vector<Output> describe(const Rescale& stage, const Wiring& wiring);
std::vector<Output> describe(const Mix& stage, const Wiring& wiring);
std::vector<Output> describe(const Join& stage, const Wiring& wiring);
std::unique_ptr<Operation> prepare(const Color& stage, const Setup& setup);
std::unique_ptr<Operation> prepare(const Rescale& stage, const Setup& setup);
std::unique_ptr<Operation> prepare(const Mix& stage, const Setup& setup);
std::unique_ptr<Operation> prepare(const Join& stage, const Setup& setup);

}  // namespace striate::neuro
