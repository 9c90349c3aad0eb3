#pragma once

#include <striate/neuro/stimulus.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace striate::data {

/// A stimulus in every combination of some values. The last sweep varies fastest.
struct StimulusSeries {
    struct Sweep {
        std::string key;
        std::vector<double> values;
    };

    neuro::Stimulus stimulus;
    Size size = {512, 512};
    std::vector<Sweep> sweeps = {};
    Index repeats = 1;  ///< Frames of each combination, which differ if the stimulus is random.

    /// From text such as "grating:size=256,frequency=[1,2,4],orientation=0.5".
    static StimulusSeries parse(std::string_view text);
    /// Whether the text starts with a kind of stimulus.
    static bool is_named_by(std::string_view text);
    /// The text that parse() reads, with every key.
    [[nodiscard]] std::string text() const;

    [[nodiscard]] Index frames() const;
    /// The value of each sweep in a frame.
    [[nodiscard]] std::vector<double> values_at(Index frame) const;
    [[nodiscard]] neuro::Stimulus at(Index frame) const;
};

/// "640x480" is 640 wide, and "64" is square.
Size parse_size(std::string_view text);

}  // namespace striate::data
