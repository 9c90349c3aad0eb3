#include <striate/neuro/retina.hpp>

#include "backend/for_each.hpp"
#include "core/random.hpp"

namespace striate::neuro {
namespace {

/// Both modes have the variance floor + max(slope·r + level, 0).
struct Variance {
    float slope;
    float level;
    float floor;

    static Variance of(const Noise& noise) {
        const double squared = noise.scale * noise.scale;
        if (noise.mode == Noise::Mode::gaussian) return {0, 0, static_cast<float>(squared)};
        return {static_cast<float>(1 / noise.scale), static_cast<float>(noise.level / squared),
                static_cast<float>(1e-4 / squared)};
    }
    STRIATE_HOST_DEVICE float at(float rate) const {
        return floor + positive_part(slope * rate + level);
    }
};

struct AddNoise {
    const float* rates;
    float* noisy;
    Index values;
    Variance variance;
    std::uint64_t seed;
    const Clock* clock;

    STRIATE_HOST_DEVICE void operator()(Index frame, int /*row*/, int i) const {
        const float normal =
            normal_from(threefry(seed + clock->trial, static_cast<std::uint32_t>(i),
                                 clock->frame + static_cast<std::uint32_t>(frame)));
        const float rate = rates[frame * values + i];
        noisy[frame * values + i] = positive_part(rate + normal * sqrtf(variance.at(rate)));
    }
};

/// With ξ held, d(r + ξ√v)/dr = 1 + (ξ√v)·v′/2v, and ξ√v is what the forward pass added.
struct NoiseGradient {
    const float* rates;
    const float* noisy;
    const float* incoming;
    float* gradient;
    Index values;
    Variance variance;

    STRIATE_HOST_DEVICE void operator()(Index frame, int /*row*/, int index) const {
        const Index i = frame * values + index;
        const float v = variance.at(rates[i]);
        const float slope = v > variance.floor ? variance.slope : 0;
        const float derivative = 1 + (noisy[i] - rates[i]) * slope / (2 * v);
        gradient[i] = (noisy[i] > 0 ? derivative : 0) * incoming[i];
    }
};

class NoiseOperation final : public Operation {
public:
    NoiseOperation(const Noise& stage, const Setup& setup)
        : context_(setup.context),
          silent_(stage.mode == Noise::Mode::none),
          variance_(Variance::of(stage)),
          values_(setup.input().frame_values()),
          seed_(setup.seed) {}

    void forward(const Pass& pass) override {
        const float* rates = pass.inputs.front();
        if (silent_) return context_.copy(rates, pass.outputs.front(), pass.frames * values_);
        backend::for_each(
            context_, pass.frames, {1, values_},
            AddNoise{rates, pass.outputs.front(), values_, variance_, seed_, pass.clock});
    }
    void backward(const Pass& pass, const Gradients& gradients) override {
        float* gradient = gradients.inputs.front();
        if (silent_) return context_.copy(gradients.response, gradient, pass.frames * values_);
        backend::for_each(context_, pass.frames, {1, values_},
                          NoiseGradient{pass.inputs.front(), pass.outputs.front(),
                                        gradients.response, gradient, values_, variance_});
    }

private:
    Context& context_;
    bool silent_;
    Variance variance_;
    Index values_;
    std::uint64_t seed_;
};

}  // namespace

void Noise::keys(Keys& keys) {
    keys.choice("mode", mode, {"none", "neuronal", "gaussian"});
    keys.number("scale", scale, Sign::positive);
    keys.number("level", level);
}

std::vector<Output> describe(const Noise& /*stage*/, const Wiring& wiring) {
    return {{"response", wiring.input()}};
}

std::unique_ptr<Operation> prepare(const Noise& stage, const Setup& setup) {
    return std::make_unique<NoiseOperation>(stage, setup);
}

}  // namespace striate::neuro
