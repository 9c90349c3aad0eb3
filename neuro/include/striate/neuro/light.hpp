#pragma once

#include <array>
#include <string>
#include <string_view>

namespace striate::neuro {

/// How stored values in [0, 1] stand for light.
struct Encoding {
    enum class Curve { linear, srgb, gamma };
    Curve curve = Curve::linear;
    double gamma = 1;  ///< light = value^gamma, for Curve::gamma

    /// "linear", "srgb", or a positive gamma such as "2.2".
    static Encoding parse(std::string_view text);
    /// The text that parse() reads.
    [[nodiscard]] std::string name() const;
    /// Light for a stored value. The curves are odd, so a negative value keeps its sign.
    [[nodiscard]] double decode(double value) const;
    [[nodiscard]] double encode(double light) const;

    bool operator==(const Encoding&) const = default;
};

/// Luminance of linear R, G and B with the sRGB primaries (ITU-R BT.709).
inline constexpr std::array<double, 3> luminance_weights = {0.2126, 0.7152, 0.0722};

}  // namespace striate::neuro
