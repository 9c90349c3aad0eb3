#include "simulation/plan.hpp"

#include <striate/neuro/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <bit>

namespace striate::data {
namespace {

/// On the CPU, a batch of small frames stays in cache, and one of larger frames still holds a few,
/// so that a bank's spectra are reused. A GPU needs more to be kept busy.
Index choose_batch(Index frame_bytes, const neuro::Context& context) {
    constexpr Index megabyte = 1 << 20;
    if (context.device() == neuro::Device::cuda) return 256 * megabyte / frame_bytes;
    const Index pairs = (context.threads() + 1) / 2;
    return std::max(2 * megabyte * pairs / frame_bytes,
                    std::min<Index>(8, 20 * megabyte * pairs / frame_bytes));
}

void check_memory(double bytes, const SimulationPlan& plan) {
    const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (bytes > installed)
        fail("frames of {}x{}, {} at a time, need {} of memory, and this machine has {}",
             plan.input.size.width, plan.input.size.height, plan.batch, format_bytes(bytes),
             format_bytes(installed));
}

}  // namespace

SimulationPlan plan_simulation(const neuro::Model& model, const Feed& feed,
                               const SimulationOptions& options, const neuro::Context& context) {
    const InputInfo& input = feed.info();
    SimulationPlan plan{model, feed.source(), input,
                        neuro::Layout::image({input.size, model.pixels_per_degree}, input.channels)};
    plan.stimulus.frames_per_second = options.frames_per_second;
    if (const auto white = options.input.max_luminance) {
        plan.stimulus.white = *white;
        plan.stimulus.unit = {"cd/m^2"};
    }
    if (options.input.encoding) plan.model.encoding = options.input.encoding;
    plan.model.pathway = model.pathway.resolved(plan.stimulus, model.seed);
    const auto wired = plan.model.pathway.wire(plan.stimulus, model.seed);

    Index computed_bytes = 4 * plan.stimulus.frame_values();
    for (const neuro::WiredNode& node : wired)
        for (const neuro::Output& output : node.outputs)
            computed_bytes += 4 * output.layout.frame_values();

    Index stored_bytes = 0;
    for (const Index i : model.pathway.indices_of(options.record)) {
        const std::string& stage = model.pathway.nodes()[i].name;
        neuro::Selection selection = options.selection;
        for (const neuro::Output& output : wired[i].outputs) {
            plan.arrays.push_back({stage, output.name, concerning("stage '" + stage + "'", [&] {
                                       return neuro::SelectedLayout(output.layout, selection);
                                   }),
                                   options.half_precision && output.name == "response"});
            stored_bytes += plan.arrays.back().frame_bytes();
            // The other outputs have other channels, and a mean of angles or NaNs means nothing.
            if (selection.pool != 1) break;
            selection.channels.clear();
        }
    }
    plan.bytes = static_cast<double>(stored_bytes) * static_cast<double>(input.frames);

    constexpr Index most_frames = 1 << 16;
    if (options.batch < 0 || options.batch > most_frames)
        fail("--batch must be from 0 (automatic) to {}, got {}", most_frames, options.batch);
    const Index chosen = std::clamp<Index>(choose_batch(computed_bytes, context), 1, 4096);
    plan.batch = std::min(
        input.frames,
        options.batch > 0 ? options.batch
                          : static_cast<Index>(std::bit_floor(static_cast<std::size_t>(chosen))));
    // Input and output each have a second buffer, if there is a second batch.
    const Index overlap = plan.batch < input.frames ? 4 * plan.stimulus.frame_values() + stored_bytes : 0;
    check_memory(static_cast<double>(plan.batch) * static_cast<double>(computed_bytes + overlap), plan);
    return plan;
}

std::string format_bytes(double bytes) {
    for (const char* unit : {"kB", "MB", "GB", "TB"})
        if ((bytes /= 1000) < 999.95) return fmt::format("{:.1f} {}", bytes, unit);
    return fmt::format("{:.3g} PB", bytes / 1000);
}

}  // namespace striate::data
