#include "simulation/plan.hpp"

#include <striate/neuro/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace striate::data {
namespace {

/// On the CPU, a batch of small frames stays in cache, and one of larger frames still holds a few,
/// so that a bank's spectra are reused. A GPU needs more to be kept busy.
Index choose_batch(Index frame_bytes, Index frames, const neuro::Context& context) {
    constexpr Index megabyte = 1 << 20;
    if (context.device() == neuro::Device::cuda) return 256 * megabyte / frame_bytes;
    const Index pairs = (context.threads() + 1) / 2;
    // A short run takes smaller batches, so that its reading, computing and writing overlap too.
    const Index share = std::max<Index>(8, static_cast<Index>(std::sqrt(frames)));
    const Index cached = std::min(2 * megabyte * pairs / frame_bytes, share);
    const Index few = std::min<Index>(pairs == 1 ? 4 : 8, 20 * megabyte * pairs / frame_bytes);
    return std::max(cached, few);
}

/// A frame's row of the table. It is most of the file if only a few cells are recorded.
Index row_bytes(const FrameTable& columns) {
    constexpr Index text = 56;  // HDF5's reference and heap header, and a name of usual length
    Index bytes = 0;
    for (const FrameColumn& column : columns)
        bytes += std::holds_alternative<std::vector<std::string>>(column.values) ? text : 8;
    return bytes;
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
    SimulationPlan plan{
        model, feed.source(), input,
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
    Index table_bytes = 0;
    for (const Index i : model.pathway.indices_of(options.record)) {
        const std::string& stage = model.pathway.nodes()[i].name;
        table_bytes += row_bytes(feed.columns());
        neuro::Selection selection = options.selection;
        for (const neuro::Output& output : wired[i].outputs) {
            plan.arrays.push_back(
                {stage, output.name,
                 concerning("stage '" + stage + "'",
                            [&] { return neuro::SelectedLayout(output.layout, selection); }),
                 options.half_precision && output.name == "response"});
            stored_bytes += plan.arrays.back().frame_bytes();
            // The other outputs have other channels, and a mean of angles or NaNs means nothing.
            if (selection.pool != 1) break;
            selection.channels.clear();
        }
    }
    plan.bytes =
        static_cast<double>(stored_bytes + table_bytes) * static_cast<double>(input.frames);

    if (!std::in_range<std::uint32_t>(options.trial))
        fail("--trial must be from 0 to 2^32 - 1, got {}", options.trial);
    constexpr Index most_frames = 1 << 16;
    if (options.batch < 0 || options.batch > most_frames)
        fail("--batch must be from 0 (automatic) to {}, got {}", most_frames, options.batch);
    const Index chosen =
        std::clamp<Index>(choose_batch(computed_bytes, input.frames, context), 1, 4096);
    plan.batch = std::min(
        input.frames, options.batch > 0
                          ? options.batch
                          : static_cast<Index>(std::bit_floor(static_cast<std::size_t>(chosen))));
    // Input and output each have a second buffer, if there is a second batch.
    const Index overlap =
        plan.batch < input.frames ? 4 * plan.stimulus.frame_values() + stored_bytes : 0;
    check_memory(static_cast<double>(plan.batch) * static_cast<double>(computed_bytes + overlap),
                 plan);
    return plan;
}

std::string format_bytes(double bytes) {
    for (const char* unit : {"kB", "MB", "GB", "TB"}) {
        bytes /= 1000;
        if (bytes < 999.95) return fmt::format("{:.1f} {}", bytes, unit);
    }
    return fmt::format("{:.3g} PB", bytes / 1000);
}

}  // namespace striate::data
