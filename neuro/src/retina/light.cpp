#include <striate/neuro/light.hpp>

#include <striate/neuro/error.hpp>
#include <striate/neuro/text.hpp>

#include <cmath>

namespace striate::neuro {

Encoding Encoding::parse(std::string_view text) {
    const std::string word = lower_case(text);
    if (word == "linear") return {};
    if (word == "srgb") return {.curve = Curve::srgb};
    const double gamma = parse_number<double>(word).value_or(0);
    if (!(gamma >= 0.1 && gamma <= 10))
        fail("encoding must be srgb, linear or a gamma from 0.1 to 10, got '{}'", text);
    return {.curve = Curve::gamma, .gamma = gamma};
}

std::string Encoding::name() const {
    if (curve == Curve::gamma) return fmt::format("{}", gamma);
    return curve == Curve::srgb ? "srgb" : "linear";
}

// The sRGB curve is that of IEC 61966-2-1.
double Encoding::decode(double value) const {
    if (curve == Curve::linear) return value;
    const double size = std::abs(value);
    if (curve == Curve::gamma) return std::copysign(std::pow(size, gamma), value);
    return std::copysign(size <= 0.04045 ? size / 12.92 : std::pow((size + 0.055) / 1.055, 2.4),
                         value);
}

double Encoding::encode(double light) const {
    if (curve == Curve::linear) return light;
    const double size = std::abs(light);
    if (curve == Curve::gamma) return std::copysign(std::pow(size, 1 / gamma), light);
    return std::copysign(size <= 0.0031308 ? size * 12.92 : 1.055 * std::pow(size, 1 / 2.4) - 0.055,
                         light);
}

}  // namespace striate::neuro
