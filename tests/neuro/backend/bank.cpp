// Bank against its definition, in double.

#include <fmt/format.h>

#include "neuro/backend/cases.hpp"

namespace striate::test {
namespace {

std::string describe(const BankDesign& design) {
    return fmt::format("{} of {}×{}×{}, {} cells, kernel {}, stride {}, border {}, {}",
                       design.max_frames, design.channels, design.input.height, design.input.width,
                       design.cells.size(), design.kernel, design.stride,
                       static_cast<int>(design.border),
                       design.precision == Precision::exact ? "exact" : "fast");
}

/// ‖q0‖ + ‖q1‖ in the L1 norm, and the L2 norm of both together.
struct Norms {
    double absolute = 0;
    double euclidean = 0;

    explicit Norms(const BankCell& cell) {
        for (const auto* filter : {&cell.q0, &cell.q1}) {
            for (const ChannelTaps& taps : *filter) {
                absolute += absolute_sum(taps.values);
                for (const double value : taps.values) euclidean += value * value;
            }
        }
        euclidean = std::sqrt(euclidean);
    }
};

/// What a bank should give for one frame.
class Reference {
public:
    Reference(const BankDesign& design, std::span<const float> frame)
        : design_(design), padded_gradient_(design.channels * design.padded().area()) {
        const Index area = design.input.area();
        for (Index channel = 0; channel < design.channels; ++channel) {
            const auto plane =
                extended(frame.subspan(channel * area, area), design.input,
                         {design.kernel / 2, design.kernel / 2}, design.padded(), design.border);
            padded_.insert(padded_.end(), plane.begin(), plane.end());
        }
        Random random(0);
        for (const BankCell& cell : design.cells) add_cell(cell, peak(frame), random);
    }

    [[nodiscard]] const std::vector<double>& responses() const { return responses_; }
    [[nodiscard]] const std::vector<float>& output_gradient() const { return output_gradient_; }
    [[nodiscard]] const std::vector<double>& padded_gradient() const { return padded_gradient_; }

private:
    void add_cell(const BankCell& cell, double input_peak, Random& random) {
        const double norm = Norms(cell).euclidean;
        const auto gradients = random.values(design_.output.area(), 1e-7F);
        for (Index pixel = 0; pixel < design_.output.area(); ++pixel) {
            const double q0 = filter(cell.q0, pixel);
            const double q1 = filter(cell.q1, pixel);
            const double magnitude = std::hypot(q0, q1);
            const double response = cell.complex ? magnitude : std::max(q0, 0.0);
            // Near the kink, rounding decides the gradient, so none is sent there.
            const bool near_kink = magnitude < 0.3 * norm * input_peak;
            const float gradient = near_kink ? 0 : gradients[pixel];
            responses_.push_back(response);
            output_gradient_.push_back(gradient);
            if (response == 0) continue;
            spread(cell.q0, pixel, gradient * q0 / response);
            spread(cell.q1, pixel, gradient * q1 / response);
        }
    }

    [[nodiscard]] Index corner(Index channel, Index pixel) const {
        const Index y = pixel / design_.output.width * design_.stride;
        const Index x = pixel % design_.output.width * design_.stride;
        return (channel * design_.padded().height + y) * design_.padded().width + x;
    }

    [[nodiscard]] double filter(const std::vector<ChannelTaps>& channels, Index pixel) const {
        double sum = 0;
        for (const auto& [channel, taps] : channels)
            sum += dot(taps.data(), {design_.kernel, design_.kernel},
                       &padded_[corner(channel, pixel)], design_.padded().width);
        return sum;
    }

    void spread(const std::vector<ChannelTaps>& channels, Index pixel, double gradient) {
        for (const auto& [channel, taps] : channels) {
            double* patch = &padded_gradient_[corner(channel, pixel)];
            for (Index i = 0; i < design_.kernel; ++i)
                for (Index j = 0; j < design_.kernel; ++j)
                    patch[i * design_.padded().width + j] +=
                        gradient * taps[i * design_.kernel + j];
        }
    }

    const BankDesign& design_;
    std::vector<double> padded_;
    std::vector<double> responses_;
    std::vector<float> output_gradient_;
    std::vector<double> padded_gradient_;
};

struct Difference {
    double largest = 0;
    double norm = 0;
    double expected_norm = 0;

    Difference(std::span<const float> result, std::span<const double> expected) {
        for (std::size_t i = 0; i < result.size(); ++i) {
            const double error = result[i] - expected[i];
            largest = std::max(largest, std::abs(error));
            norm += error * error;
            expected_norm += expected[i] * expected[i];
        }
        norm = std::sqrt(norm);
        expected_norm = std::sqrt(expected_norm);
    }
};

/// The part of a padded gradient that reaches the input: a zero border's share is thrown away.
template <class T>
std::vector<T> kept(const BankDesign& design, std::span<const T> gradient) {
    const auto [height, width] = design.padded();
    const Index margin = design.border == Border::zero ? design.kernel / 2 : 0;
    std::vector<T> result;
    for (Index channel = 0; channel < design.channels; ++channel)
        for (Index y = margin; y < height - margin; ++y)
            for (Index x = margin; x < width - margin; ++x)
                result.push_back(gradient[(channel * height + y) * width + x]);
    return result;
}

struct Results {
    std::vector<float> responses;
    std::vector<float> padded_gradient;
};

Results run_bank(Context& context, const BankDesign& design, std::span<const float> input,
                 const std::vector<float>& output_gradient) {
    const Index frames = std::ssize(input) / (design.channels * design.input.area());
    const Array in(context, std::vector<float>(input.begin(), input.end()));
    const Array in_gradient(context, output_gradient);
    const Array out(context, std::ssize(output_gradient));
    const Array out_gradient(context, frames * design.channels * design.padded().area());
    const auto bank = context.backend().make_bank(design);
    bank->forward(in.data(), out.data(), frames);
    if (!design.gradients) return {out.read(), {}};
    bank->backward(in.data(), in_gradient.data(), out_gradient.data(), frames);
    return {out.read(), out_gradient.read()};
}

void check_responses(const BankDesign& design, std::span<const float> responses,
                     const Reference& reference, double input_peak) {
    const bool exact = design.precision == Precision::exact;
    const Index cells = std::ssize(design.cells);
    const Index area = design.output.area();
    for (Index cell = 0; cell < cells; ++cell) {
        CAPTURE(cell);
        const Norms norms(design.cells[cell]);
        const Difference difference(responses.subspan(cell * area, area),
                                    item(reference.responses(), cell, cells));
        REQUIRE(difference.largest <= (exact ? 1e-6 : 2e-3) * norms.absolute * input_peak);
        // Relative to the response, unless that happens to be all but silent.
        const double faint = 0.2 * norms.euclidean * input_peak * std::sqrt(area + 4);
        REQUIRE(difference.norm <= 2e-3 * std::max(difference.expected_norm, faint));
    }
}

/// The frames differ in magnitude by many decades, which one frame's scale must not pass on.
void check_bank(Context& context, BankDesign design, Random& random, float low = -1) {
    INFO(describe(design));
    const Index frames = design.max_frames;
    std::vector<float> input;
    std::vector<float> output_gradient;
    std::vector<Reference> references;
    for (Index frame = 0; frame < frames; ++frame) {
        const float magnitude = std::array{1e6F, 1e-6F, 1.0F}[frame % 3];
        const auto values = random.values(design.channels * design.input.area(), magnitude, low);
        const auto& gradient = references.emplace_back(design, values).output_gradient();
        input.insert(input.end(), values.begin(), values.end());
        output_gradient.insert(output_gradient.end(), gradient.begin(), gradient.end());
    }

    const auto [responses, padded_gradient] = run_bank(context, design, input, output_gradient);
    for (Index frame = 0; frame < frames; ++frame) {
        CAPTURE(frame);
        check_responses(design, item(responses, frame, frames), references[frame],
                        peak(item(input, frame, frames)));
        if (!design.gradients) continue;
        const Difference gradient(kept(design, item(padded_gradient, frame, frames)),
                                  kept<double>(design, references[frame].padded_gradient()));
        const double tolerance = design.precision == Precision::exact ? 1e-5 : 3e-3;
        REQUIRE(gradient.norm <= tolerance * gradient.expected_norm);
    }
    if (frames == 1) return;

    INFO("the last frame by itself");
    design.max_frames = 1;
    const Results alone = run_bank(context, design, item(input, frames - 1, frames),
                                   references.back().output_gradient());
    REQUIRE(std::ranges::equal(alone.responses, item(responses, frames - 1, frames)));
    REQUIRE(std::ranges::equal(alone.padded_gradient, item(padded_gradient, frames - 1, frames)));
}

TEST_CASE("a bank of any design gives its cells' responses and their gradient") {
    Context context(each_device());
    for (int seed = 0; seed < 60; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        const Index longest = seed % 3 == 0 ? 4 : 26;
        const Size input{random.between(1, longest), random.between(1, longest)};
        const Index channels = random.between(1, 3);
        const Index kernel = random.odd_up_to(seed % 7 == 0 ? 27 : 11);
        BankDesign design =
            bank_design(input, channels, kernel, seed % 5 + 1, random.between(1, 3));
        design.border = random.border();
        design.precision = seed % 2 == 0 ? Precision::exact : Precision::fast;
        design.gradients = seed % 11 != 0;
        design.cells = random.cells(design, random.between(1, seed % 4 == 1 ? 150 : 20),
                                    random.between(0, 1) == 0 ? Wiring::one_channel : Wiring::any);
        check_bank(context, design, random);
    }
}

TEST_CASE("a bank keeps its precision at published sizes and for large kernels") {
    Context context(each_device());
    Random random(1);
    const auto precision = GENERATE(Precision::exact, Precision::fast);
    const auto check = [&](BankDesign design, Index cells, Border border, bool gradients) {
        design.precision = precision;
        design.border = border;
        design.gradients = gradients;
        // Terms of one sign leave rounding errors the least room to hide.
        design.cells = random.cells(design, cells, Wiring::one_channel, 0);
        check_bank(context, design, random, 0.5F);
    };
    check(bank_design({32, 32}, 3, 25, 2, 2), 70, Border::zero, true);
    check(bank_design({56, 61}, 1, 25, 4, 1), 9, Border::mirror, true);
    check(bank_design({23, 19}, 1, 65, 3, 2), 5, Border::periodic, true);
    check(bank_design({40, 70}, 2, 3, max_bank_stride, 2), 5, Border::nearest, true);
    check(bank_design({30, 40}, 1, max_bank_kernel, 13, 1), 2, Border::mirror, false);
}

TEST_CASE("a bank passes no gradient from a blank frame") {
    Context context(each_device());
    Random random(2);
    BankDesign design = bank_design({9, 8}, 2, 5, 1, 1);
    design.precision = GENERATE(Precision::exact, Precision::fast);
    design.cells = random.cells(design, 10, Wiring::any);
    const std::vector<float> blank(design.channels * design.input.area());
    const auto results = run_bank(context, design, blank, random.values(10 * design.output.area()));
    CHECK(peak(results.responses) == 0);
    CHECK(peak(results.padded_gradient) == 0);
}

}  // namespace
}  // namespace striate::test
