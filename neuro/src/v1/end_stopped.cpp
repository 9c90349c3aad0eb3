#include <striate/neuro/error.hpp>
#include <striate/neuro/v1.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backend/for_each.hpp"
#include "core/vector_math.hpp"
#include "retina/color.hpp"
#include "retina/sampling.hpp"
#include "v1/angles.hpp"
#include "v1/cell_bank.hpp"

namespace striate::neuro {
namespace {

using std::numbers::pi;

/// The cells that one input channel feeds: first the short ones, then the long.
struct Design {
    Design(const EndStopped& stage, const Layout& input)
        : frequency(stage.frequency),
          sigma(stage.sigma.value_or(0.4 / stage.frequency)),
          length(sigma * stage.elongation),
          short_cells(stage.orientations) {
        const double pixels_per_degree = input.grid.pixels_per_degree;
        check_nyquist(frequency, pixels_per_degree);
        if (sigma * pixels_per_degree < 0.75)
            fail("sigma is {:.3g} pixels, and must be at least 0.75", sigma * pixels_per_degree);
        // A line δ off a long cell's axis keeps exp(−(2π·frequency·length·δ)²/2) of its energy.
        // This many cells lose at most 5% to the nearest.
        const double cells = std::ceil(pi * pi * frequency * length / 0.32);
        if (cells > 1024)
            fail("its long cells span {:.4g} wavelengths, too many", frequency * length);
        long_cells = static_cast<Index>(cells);
        const double reach = std::ceil(5 * length * pixels_per_degree);
        check_bank_size(2 * reach + 1, input.channel_count() * (short_cells + long_cells));
        radius = static_cast<Index>(reach);
    }

    /// A complex cell whose filters each sum to zero, so that uniform light does not drive it.
    [[nodiscard]] backend::BankCell cell(Index channel, double orientation, double sigma_along,
                                         double pixels_per_degree) const {
        const Gabor gabor{frequency, sigma, sigma_along, orientation};
        const Taps envelope =
            Gabor{0, sigma, sigma_along, orientation}.sample_cropped(pixels_per_degree, radius);
        Taps even = gabor.sample_cropped(pixels_per_degree, radius);
        const double mean = even.sum() / envelope.sum();
        even.each([&](Index y, Index x) { even.at(y, x) -= mean * envelope.at(y, x); });
        const Taps odd = quadrature_of(gabor).sample_cropped(pixels_per_degree, radius);
        return {
            true, {channel_taps(channel, even.values, 1)}, {channel_taps(channel, odd.values, 1)}};
    }

    [[nodiscard]] std::vector<backend::BankCell> cells(const Layout& input) const {
        std::vector<backend::BankCell> result;
        for (Index channel = 0; channel < input.channel_count(); ++channel)
            for (const auto& [count, along] : {std::pair{short_cells, sigma}, {long_cells, length}})
                for (Index i = 0; i < count; ++i)
                    result.push_back(cell(channel,
                                          pi * static_cast<double>(i) / static_cast<double>(count),
                                          along, input.grid.pixels_per_degree));
        return result;
    }

    double frequency;
    double sigma;
    double length;
    Index short_cells;
    Index long_cells;
    Index radius;
};

/// Where the energies lie: [plane, cell, pixel], a plane being one channel of one frame.
struct Energies {
    Index short_cells;
    Index cells;
    Index area;

    [[nodiscard]] STRIATE_HOST_DEVICE Index at(Index plane, Index cell, int pixel) const {
        return (plane * cells + cell) * area + pixel;
    }
    [[nodiscard]] STRIATE_HOST_DEVICE Index response_at(Index plane, Index cell, int pixel) const {
        return (plane * short_cells + cell) * area + pixel;
    }
};

/// One step of the maximum over the long cells, taking four at a time.
struct Strongest {
    Energies layout;
    const float* energies;
    Index first;
    float* strongest;

    STRIATE_HOST_DEVICE void operator()(Index plane, int /*row*/, int pixel) const {
        const float before = strongest[plane * layout.area + pixel];
        float most = first == layout.short_cells ? 0 : before;
        for (Index k = 0; k < 4; ++k) {
            const Index cell = first + k < layout.cells ? first + k : first;
            const float energy = energies[layout.at(plane, cell, pixel)];
            most = energy > most ? energy : most;
        }
        strongest[plane * layout.area + pixel] = most;
    }
};

struct Inhibit {
    Energies layout;
    const float* energies;
    const float* strongest;
    float inhibition;
    float* response;

    STRIATE_HOST_DEVICE void operator()(Index plane, int cell, int pixel) const {
        response[layout.response_at(plane, cell, pixel)] =
            positive_part(energies[layout.at(plane, cell, pixel)] -
                          inhibition * strongest[plane * layout.area + pixel]);
    }
};

/// The inhibition's gradient goes to the first long cell that holds the maximum.
struct InhibitGradient {
    Energies layout;
    const float* energies;
    const float* strongest;
    const float* response;
    const float* incoming;
    float inhibition;
    float* gradient;

    STRIATE_HOST_DEVICE void operator()(Index plane, int /*row*/, int pixel) const {
        float total = 0;
        for (Index cell = 0; cell < layout.short_cells; ++cell) {
            const Index i = layout.response_at(plane, cell, pixel);
            const float passed = response[i] > 0 ? incoming[i] : 0;
            gradient[layout.at(plane, cell, pixel)] = passed;
            total += passed;
        }
        for (Index cell = layout.short_cells; cell < layout.cells; ++cell) {
            const Index i = layout.at(plane, cell, pixel);
            const bool holds = energies[i] == strongest[plane * layout.area + pixel];
            gradient[i] = holds ? -inhibition * total : 0;
            total = holds ? 0 : total;
        }
    }
};

class EndStoppedOperation final : public Operation {
public:
    EndStoppedOperation(const Design& design, double inhibition, const Setup& setup)
        : context_(setup.context),
          channels_(setup.input().channel_count()),
          layout_{design.short_cells, design.short_cells + design.long_cells,
                  setup.input().grid.size.area()},
          inhibition_(static_cast<float>(inhibition)),
          bank_(setup, 2 * design.radius + 1, 1, design.cells(setup.input())),
          // There are many more energies than responses, so they are held for few frames at a time.
          batch_(std::clamp<Index>((Index{1} << 22) / (channels_ * layout_.cells * layout_.area), 1,
                                   setup.max_frames)),
          strongest_(context_.allocate<float>(batch_ * channels_ * layout_.area)),
          energies_(context_.allocate<float>(strongest_.size() * layout_.cells)),
          gradient_(context_.allocate<float>(setup.gradients ? energies_.size() : 0)) {}

    void forward(const Pass& pass) override {
        in_batches(pass, [&](Index frames, Index /*input*/, Index response) {
            backend::for_each(context_, frames * channels_, {layout_.short_cells, layout_.area},
                              Inhibit{layout_, energies_.data(), strongest_.data(), inhibition_,
                                      pass.outputs.front() + response});
        });
    }

    void backward(const Pass& pass, const Gradients& gradients) override {
        in_batches(pass, [&](Index frames, Index input, Index response) {
            backend::for_each(
                context_, frames * channels_, {1, layout_.area},
                InhibitGradient{layout_, energies_.data(), strongest_.data(),
                                pass.outputs.front() + response, gradients.response + response,
                                inhibition_, gradient_.data()});
            bank_.backward(pass.inputs.front() + input, gradient_.data(),
                           gradients.inputs.front() + input, frames);
        });
    }

private:
    /// Finds each batch's energies, and calls use(frames, input's offset, response's offset).
    template <class Use>
    void in_batches(const Pass& pass, const Use& use) {
        for (Index first = 0; first < pass.frames; first += batch_) {
            const Index frames = std::min(batch_, pass.frames - first);
            const Index offset = first * channels_ * layout_.area;
            bank_.forward(pass.inputs.front() + offset, energies_.data(), frames);
            for (Index cell = layout_.short_cells; cell < layout_.cells; cell += 4)
                backend::for_each(context_, frames * channels_, {1, layout_.area},
                                  Strongest{layout_, energies_.data(), cell, strongest_.data()});
            use(frames, offset, offset * layout_.short_cells);
        }
    }

    Context& context_;
    Index channels_;
    Energies layout_;
    float inhibition_;
    CellBank bank_;
    Index batch_;
    Buffer<float> strongest_;
    Buffer<float> energies_;
    Buffer<float> gradient_;
};

}  // namespace

void EndStopped::keys(Keys& keys) {
    keys.number("frequency", frequency, Sign::positive).required();
    keys.integer("orientations", orientations, 1, 360);
    keys.number("sigma", sigma, Sign::positive);
    keys.number("elongation", elongation, Sign::positive);
    keys.number("inhibition", inhibition, Sign::non_negative);
}

void EndStopped::check() const {
    if (elongation <= 1) fail("elongation must exceed 1, got {}", elongation);
}

EndStopped resolve(EndStopped stage, const Wiring& wiring) {
    stage.sigma = Design(stage, achromatic_input(wiring)).sigma;
    return stage;
}

std::vector<Output> describe(const EndStopped& stage, const Wiring& wiring) {
    const Layout input = achromatic_input(wiring);
    Layout layout = with_angles(input, stage.orientations, pi, "orientation");
    layout.reach += static_cast<double>(Design(stage, input).radius) / input.grid.pixels_per_degree;
    return {{"response", layout}};
}

std::unique_ptr<Operation> prepare(const EndStopped& stage, const Setup& setup) {
    return prepare_achromatic(setup, [&](const Setup& grey) {
        return std::make_unique<EndStoppedOperation>(Design(stage, grey.input()), stage.inhibition,
                                                     grey);
    });
}

}  // namespace striate::neuro
