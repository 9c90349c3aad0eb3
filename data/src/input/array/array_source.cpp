#include "input/array/array_source.hpp"

#include <striate/neuro/error.hpp>

#include <algorithm>

#include "input/array/axes.hpp"
#include "input/limit.hpp"

namespace striate::data {
namespace {

class ArraySource final : public Source {
public:
    ArraySource(std::unique_ptr<Array> array, const std::filesystem::path& path,
                const InputOptions& options, neuro::Context& workers)
        : array_(std::move(array)), path_(path), file_name_(path.filename()) {
        const ArrayHeader& header = array_->header();
        auto shape = header.shape;
        if (header.fortran_order) std::ranges::reverse(shape);
        axes_ = axes_of(shape, options.axes.empty() ? header.axes : options.axes);
        if (header.fortran_order) std::ranges::reverse(axes_);

        frame_.layout = {.type = header.type,
                         .channels = length(Axis::channel),
                         .size = {length(Axis::y), length(Axis::x)}};
        frame_.layout.validate();
        contents_.add(frame_.layout, [&] { return path_; });

        const Index frames = length(Axis::frame);
        contents_.frames = std::min(frames, options.limit.value_or(frames));
        contents_.labelled = array_->labels && array_->labels->header().shape[0] == frames;
        if (contents_.labelled) {
            labels_ = concerning("its labels", [&] {
                return read_slab(*array_->labels, {.count = frames}, label_memory_, workers);
            });
            if (contents_.frames < frames)
                chosen_ = spread_over_classes(
                    frames, [&](Index i) { return label(i); }, contents_.frames);
        }
        window_length_ = choose_window_length(workers.threads());
    }

    [[nodiscard]] const Contents& contents() const override { return contents_; }

    Index fetch(Index first, Index count, neuro::Context& workers) override {
        const Index start = stored_index(first) / window_length_ * window_length_;
        const Index end = std::min(start + window_length_, stored_index(contents_.frames - 1) + 1);
        if (start != window_start_) concerning(path_, [&] { load_window(start, end, workers); });
        Index held = 1;
        while (held < count && stored_index(first + held) < end) ++held;
        return held;
    }

    [[nodiscard]] Pixels pixels(Index frame, Scratch& /*scratch*/) const override {
        Pixels pixels = frame_;
        pixels.data += (stored_index(frame) - window_start_) * frame_step_;
        return pixels;
    }

    [[nodiscard]] FrameOrigin origin(Index frame) const override {
        const Index index = stored_index(frame);
        return {file_name_, index, contents_.labelled ? label(index) : -1};
    }

    [[nodiscard]] std::string describe(Index frame) const override {
        if (!has(Axis::frame)) return path_;
        return fmt::format("{}, frame {}", path_, stored_index(frame));
    }

private:
    [[nodiscard]] std::size_t place(Axis axis) const {
        return std::ranges::find(axes_, axis) - axes_.begin();
    }
    [[nodiscard]] bool has(Axis axis) const { return place(axis) < axes_.size(); }
    [[nodiscard]] Index length(Axis axis) const {
        return has(axis) ? array_->header().shape[place(axis)] : 1;
    }
    [[nodiscard]] Index stored_index(Index frame) const {
        return chosen_.empty() ? frame : chosen_[frame];
    }

    [[nodiscard]] Index label(Index index) const {
        return array_->labels->header().type.visit(labels_, [index]<class T>(const T* labels) {
            if constexpr (std::is_integral_v<T>)
                return static_cast<Index>(labels[index]);
            else
                return Index{-1};
        });
    }

    /// Few enough frames to stay in the cache, but one for each worker, and whole grains of the
    /// file.
    [[nodiscard]] Index choose_window_length(int threads) const {
        constexpr Index usual_bytes = Index{4} << 20;
        constexpr Index most_bytes = Index{128} << 20;
        const Index frame_bytes = array_->header().bytes_from(0) / length(Axis::frame);
        const Index grain = has(Axis::frame) ? array_->grain(place(Axis::frame)) : 1;
        const Index wanted = std::max<Index>(usual_bytes / frame_bytes, threads);
        return std::clamp<Index>(most_bytes / frame_bytes, 1, ceil_div(wanted, grain) * grain);
    }

    void load_window(Index start, Index end, neuro::Context& workers) {
        const Slab slab = has(Axis::frame) ? Slab{place(Axis::frame), start, end - start}
                                           : Slab{.count = array_->header().shape[0]};
        window_start_ = -1;  // in case the read fails
        frame_.data = read_slab(*array_, slab, window_memory_, workers);
        window_start_ = start;

        Index stride = 1;
        for (std::size_t i = axes_.size(); i-- > 0;) {
            if (axes_[i] == Axis::frame) frame_step_ = stride * frame_.layout.type.bytes();
            if (axes_[i] == Axis::channel) frame_.channel_stride = stride;
            if (axes_[i] == Axis::y) frame_.row_stride = stride;
            if (axes_[i] == Axis::x) frame_.column_stride = stride;
            stride *= i == slab.axis ? slab.count : array_->header().shape[i];
        }
    }

    std::unique_ptr<Array> array_;
    std::string path_;
    std::string file_name_;
    std::vector<Axis> axes_;  ///< In the order of storage.
    Contents contents_;
    std::vector<Index> chosen_;  ///< The frames that a limit keeps, unless they are the first.

    Scratch label_memory_;
    const std::byte* labels_ = nullptr;

    // The window is the run of frames that is in memory.
    Scratch window_memory_;
    Index window_length_ = 0;
    Index window_start_ = -1;
    Pixels frame_;          ///< The window's first frame.
    Index frame_step_ = 0;  ///< Bytes from one of its frames to the next.
};

}  // namespace

std::unique_ptr<Source> make_array_source(std::unique_ptr<Array> array,
                                          const std::filesystem::path& path,
                                          const InputOptions& options, neuro::Context& workers) {
    return std::make_unique<ArraySource>(std::move(array), path, options, workers);
}

}  // namespace striate::data
