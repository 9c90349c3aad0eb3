// The integral transform of any receptive field, with its gradients.

#include <striate/neuro/receptive_field.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

#include "backend/backend.hpp"
#include "backend/border.hpp"
#include "backend/exact_filter.hpp"
#include "backend/for_each.hpp"
#include "core/border_fold.hpp"

namespace striate::neuro {
namespace {

/// A kernel larger than the image reads the same pixels many times. Along one axis, this moves each
/// tap to a near one that reads the same pixel wherever the kernel stands, so that the work stays
/// in proportion to the image.
class AxisFold {
public:
    AxisFold(Index radius, Index length, Border border) : border_(border) {
        period_ = border == Border::mirror ? 2 * length : length;
        const bool repeats = border == Border::mirror || border == Border::periodic;
        radius_ = std::min(radius, repeats ? period_ / 2 : length - 1);
    }

    [[nodiscard]] Index radius() const { return radius_; }

    /// Empty for a tap that only ever reads zeros.
    std::optional<Index> operator()(Index offset) const {
        if (std::abs(offset) <= radius_) return offset;
        if (border_ == Border::zero) return {};
        if (border_ == Border::nearest) return std::clamp(offset, -radius_, radius_);
        return backend::modulo(offset + radius_, period_) - radius_;
    }

private:
    Border border_;
    Index period_;
    Index radius_;
};

struct JacobianEntry {
    int tap;
    float value;
};

/// The chain rule from taps to parameters.
struct ParameterGradient {
    const int* starts;
    const JacobianEntry* entries;
    const float* tap_gradient;
    float* gradient;

    STRIATE_HOST_DEVICE void operator()(Index /*plane*/, int /*row*/, int parameter) const {
        double sum = 0;
        for (int i = starts[parameter]; i < starts[parameter + 1]; ++i)
            sum += static_cast<double>(entries[i].value) * tap_gradient[entries[i].tap];
        gradient[parameter] = static_cast<float>(sum);
    }
};

class LinearFilter final : public Operation {
public:
    LinearFilter(const Taps& taps, const std::vector<TapDerivative>& derivatives, Index parameters,
                 const Setup& setup)
        : context_(setup.context), channels_(setup.input().channel_count()) {
        const Size image = setup.input().grid.size;
        // A derivative may reach a pixel further than the taps do.
        Size reach = taps.radius();
        for (const TapDerivative& entry : derivatives)
            reach = {std::max(reach.height, std::abs(entry.down)),
                     std::max(reach.width, std::abs(entry.across))};
        const AxisFold rows(reach.height, image.height, setup.border);
        const AxisFold columns(reach.width, image.width, setup.border);
        Taps folded = Taps::zeros(rows.radius(), columns.radius());
        const auto tap_of = [&](Index down, Index across) {
            const auto y = rows(down);
            const auto x = columns(across);
            return y && x ? &folded.at(*y, *x) : nullptr;
        };
        taps.each([&](Index down, Index across) {
            if (double* tap = tap_of(down, across)) *tap += taps.at(down, across);
        });
        const backend::Correlation shape{
            image, image, folded.size, folded.radius(), setup.border, setup.max_frames * channels_};
        filter_ = backend::make_exact_filter(context_, shape, folded);
        if (!setup.gradients) return;

        std::vector<std::vector<JacobianEntry>> jacobian(parameters);
        for (const TapDerivative& entry : derivatives)
            if (const double* tap = tap_of(entry.down, entry.across))
                jacobian[entry.parameter].push_back({static_cast<int>(tap - folded.values.data()),
                                                     static_cast<float>(entry.value)});
        prepare_parameter_gradient(shape, jacobian);
        prepare_input_gradient(shape, std::move(folded));
    }

    void forward(const Pass& pass) override {
        filter_->apply(pass.inputs.front(), pass.outputs.front(), pass.frames * channels_);
    }

    void backward(const Pass& pass, const Gradients& gradients) override {
        const Index planes = pass.frames * channels_;
        adjoint_->apply(gradients.response, fold_->padded(), planes);
        fold_->apply(gradients.inputs.front(), planes);
        tap_gradient_->apply(pass.inputs.front(), gradients.response, tap_values_.data(), planes);
        backend::for_each(context_, 1, {1, starts_.size() - 1},
                          ParameterGradient{starts_.data(), entries_.data(), tap_values_.data(),
                                            gradients.parameters});
    }

private:
    void prepare_parameter_gradient(const backend::Correlation& shape,
                                    const std::vector<std::vector<JacobianEntry>>& jacobian) {
        std::vector<int> starts{0};
        std::vector<JacobianEntry> entries;
        for (const auto& row : jacobian) {
            entries.insert(entries.end(), row.begin(), row.end());
            starts.push_back(static_cast<int>(entries.size()));
        }
        starts_ = context_.upload(starts);
        entries_ = context_.upload(entries);
        tap_gradient_ = context_.backend().make_tap_gradient(shape);
        tap_values_ = context_.allocate<float>(shape.kernel.area());
    }

    /// The adjoint is the full convolution: the reversed taps over the gradient extended by zeros.
    void prepare_input_gradient(const backend::Correlation& shape, Taps taps) {
        fold_ = std::make_unique<BorderFold>(context_, shape.input, shape.before, shape.border,
                                             shape.max_planes);
        std::ranges::reverse(taps.values);
        adjoint_ = context_.backend().make_filter({shape.output,
                                                   fold_->padded_size(),
                                                   taps.size,
                                                   {taps.size.height - 1, taps.size.width - 1},
                                                   Border::zero,
                                                   shape.max_planes},
                                                  taps);
    }

    Context& context_;
    Index channels_;
    std::unique_ptr<backend::Filter> filter_;
    std::unique_ptr<backend::Filter> adjoint_;
    std::unique_ptr<BorderFold> fold_;
    std::unique_ptr<backend::TapGradient> tap_gradient_;
    Buffer<float> tap_values_;
    Buffer<int> starts_;
    Buffer<JacobianEntry> entries_;
};

}  // namespace

namespace detail {

std::vector<Output> describe_filter(const Taps& taps, int degrees, const Wiring& wiring) {
    Layout layout = wiring.input();
    layout.unit.degrees += degrees;
    layout.reach += static_cast<double>(std::max(taps.radius().height, taps.radius().width)) /
                    layout.grid.pixels_per_degree;
    layout.magnitude = layout.magnitude.times(taps.absolute_sum());
    return {{"response", layout}};
}

std::unique_ptr<Operation> prepare_filter(const Taps& taps,
                                          const std::vector<TapDerivative>& derivatives,
                                          Index parameters, const Setup& setup) {
    return std::make_unique<LinearFilter>(taps, derivatives, parameters, setup);
}

std::vector<TapDerivative> differentiate(const Keys& keys, const std::function<Taps()>& sample) {
    std::vector<TapDerivative> result;
    Index parameter = 0;
    for (const Keys::Key& key : keys.all()) {
        if (!key.is_trainable) continue;
        for (double& value : key.numbers) {
            const double held = value;
            const double step = 1e-6 * std::max(std::abs(held), 1e-3);
            value = held + step;
            const Taps above = sample();
            value = held - step;
            const Taps below = sample();
            value = held;

            Taps slope = Taps::zeros(std::max(above.radius().height, below.radius().height),
                                     std::max(above.radius().width, below.radius().width));
            above.each([&](Index y, Index x) { slope.at(y, x) += above.at(y, x); });
            below.each([&](Index y, Index x) { slope.at(y, x) -= below.at(y, x); });
            slope.each([&](Index y, Index x) {
                if (slope.at(y, x) != 0)
                    result.push_back({parameter, y, x, slope.at(y, x) / (2 * step)});
            });
            ++parameter;
        }
    }
    return result;
}

Index count_parameters(const Keys& keys) {
    Index count = 0;
    for (const Keys::Key& key : keys.all())
        if (key.is_trainable) count += std::ssize(key.numbers);
    return count;
}

}  // namespace detail
}  // namespace striate::neuro
