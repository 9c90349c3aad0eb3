#include "retina/color.hpp"

#include <striate/neuro/channels.hpp>
#include <striate/neuro/error.hpp>
#include <striate/neuro/light.hpp>

#include <Eigen/Core>

#include "core/channel_map.hpp"

namespace striate::neuro {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Smith & Pokorny's cones for BT.709 primaries (Viénot, Brettel & Mollon 1999), each 1 for white.
Matrix cones() {
    const Matrix lms{
        {17.8824, 43.5161, 4.11935}, {3.45565, 27.1554, 3.86714}, {0.0299566, 0.184309, 1.46709}};
    return lms.array().colwise() / lms.array().rowwise().sum();
}

Matrix from_rgb(Color::Space space) {
    const Eigen::RowVector3d luminance(luminance_weights.data());
    if (space == Color::Space::luminance) return luminance;
    if (space == Color::Space::rgb) return Matrix::Identity(3, 3);
    Matrix lms = cones();
    if (space == Color::Space::lms) return lms;
    Matrix opponent(3, 3);
    opponent << luminance, lms.row(0) - lms.row(1), lms.row(2) - (lms.row(0) + lms.row(1)) / 2;
    return opponent;
}

ChannelMap map_of(const Color& stage, const Layout& input) {
    Matrix matrix = from_rgb(stage.to);
    if (input.channel_count() == 1)  // rounded, so that grey has exactly no colour
        matrix = matrix.rowwise().sum().array().round().eval();
    else if (!input.is_rgb())
        fail("it needs grey or RGB input, got {} channels starting with '{}'",
             input.channel_count(), input.channels.front());
    return ChannelMap::dense(matrix.rows(), {matrix.data(), matrix.data() + matrix.size()});
}

/// An operation behind a conversion to luminance.
class Achromatic final : public Operation {
public:
    Achromatic(const Setup& setup, std::unique_ptr<Operation> inner)
        : conversion_(prepare(Color{}, setup)), inner_(std::move(inner)) {
        const Index values = setup.max_frames * setup.input().grid.size.area();
        luminance_ = setup.context.allocate<float>(values);
        gradient_ = setup.context.allocate<float>(setup.gradients ? values : 0);
        luminance_data_ = luminance_.data();
    }

    void forward(const Pass& pass) override {
        conversion_->forward(first_half(pass));
        inner_->forward(second_half(pass));
    }
    void backward(const Pass& pass, const Gradients& gradients) override {
        float* const between = gradient_.data();
        inner_->backward(second_half(pass),
                         {gradients.response, {&between, 1}, gradients.parameters});
        conversion_->backward(first_half(pass), {between, gradients.inputs, nullptr});
    }
    [[nodiscard]] bool needs_stimulus_peaks() const override {
        return inner_->needs_stimulus_peaks();
    }

private:
    [[nodiscard]] Pass first_half(Pass pass) const {
        pass.outputs = {&luminance_data_, 1};
        return pass;
    }
    [[nodiscard]] Pass second_half(Pass pass) const {
        pass.inputs = {&luminance_data_, 1};
        return pass;
    }

    std::unique_ptr<Operation> conversion_;
    std::unique_ptr<Operation> inner_;
    Buffer<float> luminance_;
    Buffer<float> gradient_;
    float* luminance_data_ = nullptr;
};

}  // namespace

void Color::keys(Keys& keys) {
    keys.choice("to", to, {"luminance", "rgb", "lms", "opponent"}).required();
}

std::vector<Output> describe(const Color& stage, const Wiring& wiring) {
    const std::vector<std::string> names[] = {{"luminance"},
                                              Layout::image({}, 3).channels,
                                              {"L", "M", "S"},
                                              {"luminance", "L-M", "S-(L+M)"}};
    return {{"response",
             map_of(stage, wiring.input()).layout(wiring, names[static_cast<int>(stage.to)])}};
}

std::unique_ptr<Operation> prepare(const Color& stage, const Setup& setup) {
    return map_of(stage, setup.input()).operation(setup);
}

Layout achromatic_input(const Wiring& wiring) {
    return wiring.input().is_rgb() ? describe(Color{}, wiring).front().layout : wiring.input();
}

std::unique_ptr<Operation> prepare_achromatic(
    const Setup& setup, const std::function<std::unique_ptr<Operation>(const Setup&)>& prepare) {
    if (!setup.input().is_rgb()) return prepare(setup);
    Setup inner = setup;
    inner.inputs = {achromatic_input(setup)};
    return std::make_unique<Achromatic>(setup, prepare(inner));
}

}  // namespace striate::neuro
