#include <striate/neuro/retina.hpp>

#include "backend/for_each.hpp"
#include "core/vector_math.hpp"

namespace striate::neuro {
namespace {

struct Rates {
    const float* drive;
    float* rates;
    Index values;  ///< In a frame of the drive.
    float gain;
    float baseline;

    STRIATE_HOST_DEVICE void operator()(Index frame, int /*row*/, int i) const {
        const float change = gain * drive[frame * values + i];
        float* on = rates + 2 * frame * values;
        on[i] = positive_part(baseline + change);
        on[values + i] = positive_part(baseline - change);
    }
};

struct RateGradient {
    const float* rates;
    const float* incoming;
    float* gradient;
    Index values;
    float gain;

    STRIATE_HOST_DEVICE void operator()(Index frame, int /*row*/, int i) const {
        const Index on = 2 * frame * values + i;
        const Index off = on + values;
        gradient[frame * values + i] =
            (rates[on] > 0 ? gain : 0) * incoming[on] - (rates[off] > 0 ? gain : 0) * incoming[off];
    }
};

class OnOffOperation final : public Operation {
public:
    OnOffOperation(const OnOff& stage, const Setup& setup)
        : context_(setup.context),
          values_(setup.input().frame_values()),
          gain_(static_cast<float>(stage.gain)),
          baseline_(static_cast<float>(stage.baseline)) {}

    void forward(const Pass& pass) override {
        backend::for_each(
            context_, pass.frames, {1, values_},
            Rates{pass.inputs.front(), pass.outputs.front(), values_, gain_, baseline_});
    }
    void backward(const Pass& pass, const Gradients& gradients) override {
        backend::for_each(context_, pass.frames, {1, values_},
                          RateGradient{pass.outputs.front(), gradients.response,
                                       gradients.inputs.front(), values_, gain_});
    }

private:
    Context& context_;
    Index values_;
    float gain_;
    float baseline_;
};

}  // namespace

void OnOff::keys(Keys& keys) {
    keys.number("gain", gain, Sign::positive);
    keys.number("baseline", baseline, Sign::non_negative);
}

std::vector<Output> describe(const OnOff& stage, const Wiring& wiring) {
    const Layout& input = wiring.input();
    std::vector<std::string> names;
    for (const char* polarity : {"on", "off"})
        for (const std::string& channel : input.channels)
            names.push_back(input.channel_count() == 1 ? polarity : channel + " " + polarity);
    Layout layout = input.with_channels(names);
    layout.unit = {"spikes/s"};
    layout.magnitude = input.magnitude.times(stage.gain);
    layout.magnitude.absolute += stage.baseline;
    return {{"response", layout}};
}

std::unique_ptr<Operation> prepare(const OnOff& stage, const Setup& setup) {
    return std::make_unique<OnOffOperation>(stage, setup);
}

}  // namespace striate::neuro
