#include "simulation/feed.hpp"

#include <striate/neuro/error.hpp>

#include <algorithm>
#include <future>
#include <numeric>

namespace striate::data {
namespace {

/// The columns that every input has.
FrameTable numbered(Index first, Index count, std::optional<double> frames_per_second) {
    std::vector<Index> frames(count);
    std::iota(frames.begin(), frames.end(), first);
    FrameTable table{{"frame", "1", frames}};
    if (!frames_per_second) return table;
    std::vector<double> times(count);
    std::ranges::transform(frames, times.begin(), [&](Index frame) {
        return static_cast<double>(frame) / *frames_per_second;
    });
    table.push_back({"time", "s", times});
    return table;
}

/// Reads one batch ahead, on threads of its own.
class FileFeed final : public Feed {
public:
    FileFeed(const std::filesystem::path& path, const SimulationOptions& options)
        : path_(path),
          frames_per_second_(options.frames_per_second),
          workers_({.threads = options.threads}),
          input_(open_input(path, options.input, workers_)) {}

    [[nodiscard]] std::string source() const override { return path_.string(); }
    [[nodiscard]] const InputInfo& info() const override { return input_->info(); }
    [[nodiscard]] FrameTable columns() const override { return table_of({}); }

    void start(neuro::Context& device, const neuro::Layout& layout, Index batch) override {
        device_ = &device;
        for (Index i = 0; i < (batch < info().frames ? 2 : 1); ++i) {
            const auto memory = device.allocate_staging(batch * layout.frame_values());
            staged_.emplace_back(memory.data(), neuro::Device::cpu, layout, batch, memory.memory());
        }
        if (device.device() != neuro::Device::cpu) uploaded_.emplace(device, layout, batch);
        read_ahead();
    }

    Batch next() override {
        const std::vector<FrameOrigin> origins =
            reading_.valid() ? reading_.get() : std::vector<FrameOrigin>{};
        const Index count = std::ssize(origins);
        Batch batch{staged_.front().slice(0, count), table_of(origins)};
        done_ += count;
        if (count == staged_.front().frames() && done_ < info().frames) {
            std::swap(staged_.front(), staged_.back());
            read_ahead();
        }
        if (uploaded_) {
            device_->copy(batch.frames.data(), uploaded_->data(), batch.frames.size());
            batch.frames = uploaded_->slice(0, count);
        }
        return batch;
    }

private:
    void read_ahead() {
        reading_ = std::async(std::launch::async, [this, light = staged_.front().values()] {
            return input_->read(light, workers_);
        });
    }

    [[nodiscard]] FrameTable table_of(const std::vector<FrameOrigin>& origins) const {
        FrameTable table = numbered(done_, std::ssize(origins), frames_per_second_);
        const auto add = [&](const char* name, const auto& value_of) {
            std::vector<std::decay_t<std::invoke_result_t<decltype(value_of), const FrameOrigin&>>>
                values(origins.size());
            std::ranges::transform(origins, values.begin(), value_of);
            table.push_back({name, "", std::move(values)});
        };
        add("file", &FrameOrigin::file);
        add("page", &FrameOrigin::page);
        if (info().labelled) add("label", &FrameOrigin::label);
        if (!info().classes.empty())
            add("class_name", [&](const FrameOrigin& origin) {
                return origin.label < 0 ? std::string() : info().classes[origin.label];
            });
        return table;
    }

    std::filesystem::path path_;
    std::optional<double> frames_per_second_;
    neuro::Context workers_;
    std::unique_ptr<Input> input_;
    neuro::Context* device_ = nullptr;
    std::vector<neuro::Field> staged_;  ///< The first is the one being read into.
    std::optional<neuro::Field> uploaded_;
    Index done_ = 0;
    std::future<std::vector<FrameOrigin>> reading_;  // last, so that it is waited for first
};

class StimulusFeed final : public Feed {
public:
    StimulusFeed(StimulusSeries series, const neuro::Model& model, const SimulationOptions& options)
        : series_(std::move(series)),
          seed_(model.seed),
          frames_per_second_(options.frames_per_second) {
        const InputOptions& input = options.input;
        if (input.encoding || input.white_level || !input.axes.empty() || !input.dataset.empty() ||
            input.resize || input.crop)
            fail(
                "a stimulus is drawn as linear light at its own size=, so --encoding, "
                "--white-level, --axes, --dataset, --resize and --crop do not apply");
        if (input.limit && *input.limit < 1)
            fail("--limit must be at least 1, got {}", *input.limit);
        info_ = {.frames = std::min(series_.frames(), input.limit.value_or(series_.frames())),
                 .size = series_.size,
                 .decoding = "drawn as linear light"};
        for (Index frame = 0; frame < info_.frames; frame += series_.repeats)
            info_.channels =
                neuro::layout_of(series_.at(frame), {series_.size, model.pixels_per_degree})
                    .channel_count();
    }

    [[nodiscard]] std::string source() const override { return series_.text(); }
    [[nodiscard]] const InputInfo& info() const override { return info_; }
    [[nodiscard]] FrameTable columns() const override { return table_of(0); }

    void start(neuro::Context& device, const neuro::Layout& layout, Index batch) override {
        device_ = &device;
        frames_ = std::make_unique<neuro::Field>(device, layout, batch);
    }

    Batch next() override {
        const Index count = std::min(frames_->frames(), info_.frames - done_);
        for (Index i = 0; i < count;) {
            const Index frame = done_ + i;
            const Index run = std::min(count - i, series_.repeats - frame % series_.repeats);
            neuro::draw(*device_, series_.at(frame), frames_->slice(i, run), {seed_, frame});
            i += run;
        }
        Batch batch{frames_->slice(0, count), table_of(count)};
        done_ += count;
        return batch;
    }

private:
    [[nodiscard]] FrameTable table_of(Index count) const {
        FrameTable table = numbered(done_, count, frames_per_second_);
        for (std::size_t k = 0; k < series_.sweeps.size(); ++k) {
            std::vector<double> values(count);
            for (Index i = 0; i < count; ++i) values[i] = series_.values_at(done_ + i)[k];
            table.push_back({"stimulus_" + series_.sweeps[k].key, "", values});
        }
        return table;
    }

    StimulusSeries series_;
    std::uint64_t seed_;
    std::optional<double> frames_per_second_;
    InputInfo info_;
    neuro::Context* device_ = nullptr;
    std::unique_ptr<neuro::Field> frames_;
    Index done_ = 0;
};

}  // namespace

std::unique_ptr<Feed> open_feed(const Simulation::Subject& subject, const neuro::Model& model,
                                const SimulationOptions& options) {
    if (const auto* series = std::get_if<StimulusSeries>(&subject))
        return std::make_unique<StimulusFeed>(*series, model, options);
    SimulationOptions reading = options;
    if (!reading.input.encoding) reading.input.encoding = model.encoding;
    return std::make_unique<FileFeed>(std::get<std::filesystem::path>(subject), reading);
}

}  // namespace striate::data
