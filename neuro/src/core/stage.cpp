#include <striate/neuro/stage.hpp>

#include <striate/neuro/error.hpp>

namespace striate::neuro {

const Layout& Wiring::input() const {
    if (inputs.size() != 1)
        fail("it takes one input, got {}; combine them with a 'join' or 'mix' stage",
             inputs.size());
    return inputs.front();
}

void Operation::backward(const Pass& /*pass*/, const Gradients& /*gradients*/) {
    fail("this kind of stage has no gradient");
}

Options Stage::options() const {
    Options result;
    self_->with_keys([&](const Keys& keys) { result = keys.write(); });
    return result;
}

std::vector<Parameter> Stage::parameters() const {
    std::vector<Parameter> result;
    self_->with_keys([&](const Keys& keys) {
        for (const Keys::Key& key : keys.all())
            if (key.is_trainable && !key.numbers.empty())
                result.push_back({key.name, {key.numbers.begin(), key.numbers.end()}});
    });
    return result;
}

std::vector<Output> Stage::outputs(const Wiring& wiring) const {
    auto result = self_->outputs(wiring);
    for (const Output& output : result) output.layout.validate();
    return result;
}

}  // namespace striate::neuro
