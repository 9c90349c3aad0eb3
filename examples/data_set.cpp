// A data set of responses: V1's answer to gratings of four orientations, streamed into data_set.h5.
// To use your own images, pass a std::filesystem::path in place of the series of stimuli.

#include <striate/data/simulation.hpp>
#include <striate/neuro/v1.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <numbers>

using namespace striate;
using namespace striate::neuro;
using std::numbers::pi;

int main() {
    // Or preset("vonenet-64"), or data::load_model("model.toml").
    Model model{.pathway = Pathway(), .pixels_per_degree = 32};
    model.pathway.add("ganglion", DiscAnnulus{.radius = 0.25})
        .add("lgn", Gaussian{.sigma = 0.05})
        .add("v1", Orientation{.angles = 8});

    // With a phase of −π/2, each grating rises through the origin.
    const data::StimulusSeries gratings{
        .stimulus = Grating{.frequency = 2, .phase = -pi / 2},
        .size = {65, 65},
        .sweeps = {{"orientation", {0, pi / 4, pi / 2, 3 * pi / 4}}}};

    // Keep only the hypercolumn at the origin. The size is known before any work is done.
    data::Simulation simulation(model, gratings, {.selection = {.positions = {{0, 0}}}});
    fmt::print("writing {}\n", data::format_bytes(simulation.plan().bytes));
    const Index frames = simulation.run({.file = "data_set.h5", .overwrite = true});

    // Usually h5py or xarray would take over here. Striate's own reader serves to check the file.
    Context context;
    const auto file =
        data::open_input("data_set.h5", {.axes = "frame,y,x", .dataset = "v1/response"}, context);
    std::vector<float> responses(frames * 8);
    file->read(responses, context);

    bool correct = frames == 4;
    for (Index frame = 0; frame < frames; ++frame) {
        const auto cells = std::span(responses).subspan(frame * 8, 8);
        const Index best = std::ranges::max_element(cells) - cells.begin();
        fmt::print("a grating at {:3} deg excites most the cell at {:3} deg\n", 45 * frame,
                   45 * best);
        correct = correct && best == frame;
    }
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
