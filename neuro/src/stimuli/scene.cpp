// A landscape from fractal noise. Like a photograph, it has texture at every scale and objects that
// occlude one another. Positions are in image heights, from the middle of the bottom edge.

#include "stimuli/scene.hpp"

#include "backend/for_each.hpp"
#include "core/random.hpp"

namespace striate::neuro {
namespace {

struct Rgb {
    float red;
    float green;
    float blue;
};

STRIATE_HOST_DEVICE float unit_clamp(float x) {
    return x < 0 ? 0 : (x > 1 ? 1 : x);
}

STRIATE_HOST_DEVICE float blend(float a, float b, float share) {
    return a + (b - a) * share;
}

STRIATE_HOST_DEVICE Rgb blend(Rgb a, Rgb b, float share) {
    const float s = unit_clamp(share);
    return {blend(a.red, b.red, s), blend(a.green, b.green, s), blend(a.blue, b.blue, s)};
}

struct Landscape {
    std::uint64_t key;
    float pixel;  ///< Its side.

    /// In [−1, 1), for a lattice point of one of many independent layers.
    [[nodiscard]] STRIATE_HOST_DEVICE float lattice(int layer, int i, int j) const {
        return 2 * uniform_from(threefry(key, static_cast<std::uint32_t>(i),
                                         static_cast<std::uint32_t>(j * 256 + layer))
                                    .first) -
               1;
    }

    [[nodiscard]] STRIATE_HOST_DEVICE float noise(int layer, float x, float y) const {
        const auto i = static_cast<int>(floorf(x));
        const auto j = static_cast<int>(floorf(y));
        const float u = x - floorf(x);
        const float v = y - floorf(y);
        const float s = u * u * (3 - 2 * u);
        return blend(blend(lattice(layer, i, j), lattice(layer, i + 1, j), s),
                     blend(lattice(layer, i, j + 1), lattice(layer, i + 1, j + 1), s),
                     v * v * (3 - 2 * v));
    }

    /// Octaves from `frequency` up, each weaker by `decay`, as far as the pixels resolve them.
    [[nodiscard]] STRIATE_HOST_DEVICE float fractal(int layer, float x, float y, float frequency,
                                                    float decay) const {
        float sum = 0;
        float amplitude = 0.5F;
        for (int octave = 0; octave < 7 && frequency * pixel < 0.5F; ++octave) {
            sum += amplitude * noise(layer * 8 + octave, x * frequency, y * frequency);
            frequency *= 2.03F;
            amplitude *= decay;
        }
        return sum;
    }

    /// The share of a pixel that lies `depth` inside an outline.
    [[nodiscard]] STRIATE_HOST_DEVICE float inside(float depth) const {
        return depth / pixel + 0.5F;
    }

    [[nodiscard]] STRIATE_HOST_DEVICE Rgb sky(float x, float y) const {
        Rgb light = blend({0.72F, 0.74F, 0.76F}, {0.1F, 0.28F, 0.66F}, 2 * y - 0.95F);
        const float to_sun = hypotf(x - 0.3F * lattice(0, 0, 0), y - 0.85F);
        light = blend(light, {1, 0.92F, 0.7F}, 0.5F * expf(-10 * to_sun));
        light = blend(light, {1, 0.98F, 0.9F}, inside(0.04F - to_sun));
        return blend(light, {0.9F, 0.9F, 0.92F}, 3 * fractal(1, x / 2.5F, y, 8, 0.55F) - 0.15F);
    }

    [[nodiscard]] STRIATE_HOST_DEVICE Rgb hills(Rgb light, float x, float y) const {
        for (int ridge = 0; ridge < 4; ++ridge) {
            const float nearness = static_cast<float>(ridge) / 3;
            const float crest =
                blend(0.6F, 0.27F, nearness) +
                blend(0.22F, 0.07F, nearness) * fractal(2 + ridge, x, 0, 3.5F, 0.48F);
            if (inside(crest - y) <= 0) continue;
            const Rgb ground =
                blend({0.02F, 0.06F, 0.015F}, {0.3F, 0.36F, 0.07F},
                      0.25F + 0.3F * nearness + fractal(6 + ridge, x / 2, y, 18, 0.7F));
            const Rgb hazy = blend({0.24F, 0.3F, 0.44F}, ground, 0.25F + 0.75F * nearness);
            light = blend(light, hazy, inside(crest - y));
        }
        return light;
    }

    [[nodiscard]] STRIATE_HOST_DEVICE Rgb trees(Rgb light, float x, float y) const {
        constexpr float spacing = 0.33F;
        const auto nearest = static_cast<int>(rintf(x / spacing));
        for (int tree = nearest - 1; tree <= nearest + 1; ++tree) {
            const float u = x - spacing * (static_cast<float>(tree) + 0.3F * lattice(1, tree, 0));
            const float size = 0.085F + 0.035F * lattice(2, tree, 0);
            const float v = y - (0.24F - 1.5F * size);  // larger trees stand nearer
            if (fabsf(u) > 1.6F * size) continue;
            const float trunk = fminf(0.1F * size - 0.02F * v - fabsf(u), fminf(v, 2 * size - v));
            light = blend(light, {0.035F, 0.018F, 0.008F}, inside(trunk));
            const float to_crown = hypotf(u, v - 2.1F * size);
            if (to_crown > 1.6F * size) continue;
            const float leaves = fractal(10, x, y, 35, 0.7F);
            light = blend(light,
                          blend({0.004F, 0.02F, 0.004F}, {0.1F, 0.2F, 0.02F},
                                0.35F + leaves + 0.3F * (v / size - 2.1F)),
                          inside(size * (1 + 0.4F * leaves) - to_crown));
        }
        return light;
    }
};

struct PaintScene {
    std::uint64_t key;
    Index first_frame;
    Size size;
    float white;
    float* light;

    STRIATE_HOST_DEVICE void operator()(Index frame, int row, int column) const {
        const Landscape land{key + static_cast<std::uint64_t>(first_frame + frame),
                             1 / static_cast<float>(size.height)};
        const float x = static_cast<float>(2 * column + 1 - size.width) / 2 * land.pixel;
        const float y = 1 - (static_cast<float>(row) + 0.5F) * land.pixel;
        const Rgb color = land.trees(land.hills(land.sky(x, y), x, y), x, y);
        const Index area = size.height * size.width;
        float* red = light + 3 * frame * area + row * size.width + column;
        red[0] = white * color.red;
        red[area] = white * color.green;
        red[2 * area] = white * color.blue;
    }
};

}  // namespace

void draw_scene(Context& context, const Field& field, const DrawOptions& options) {
    backend::for_each(
        context, field.frames(), field.grid().size,
        PaintScene{derive_seed(options.seed, "scene"), options.first_frame, field.grid().size,
                   static_cast<float>(field.layout().white), field.data()});
}

}  // namespace striate::neuro
