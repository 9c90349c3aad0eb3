#include "input/array/array.hpp"

#include <striate/neuro/error.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace striate::data {
namespace {

template <Index Width>
void reverse_each(std::span<std::byte> bytes) {
    for (auto word = bytes.begin(); word != bytes.end(); word += Width)
        std::reverse(word, word + Width);
}

class RawArray final : public Array {
public:
    RawArray(ArrayHeader header, File file, Index offset)
        : Array(std::move(header)), file_(std::move(file)), offset_(offset) {}

    /// In the file, a slab is runs of bytes at regular intervals: one run, if it cuts the first
    /// axis.
    void read(const Slab& slab, std::span<std::byte> bytes, neuro::Context& workers) override {
        const Index step = header().bytes_from(slab.axis + 1);
        const Index start = offset_ + slab.first * step;
        const Index run = slab.count * step;
        const Index period = header().bytes_from(slab.axis);
        if (run == std::ssize(bytes) || run == period)
            read_contiguous(start, bytes, workers);
        else
            read_runs(start, run, period, bytes, workers);
    }

    [[nodiscard]] Index grain(std::size_t axis) const override {
        constexpr Index worthwhile_run = 256;  // bytes, to pay for a system call
        constexpr Index most_positions = 64;
        if (axis == 0) return 1;
        return std::clamp<Index>(worthwhile_run / header().bytes_from(axis + 1), 1, most_positions);
    }

private:
    static constexpr Index task_bytes = Index{1} << 18;

    void read_contiguous(Index start, std::span<std::byte> bytes, neuro::Context& workers) const {
        const Index size = std::ssize(bytes);
        workers.parallel_for(ceil_div(size, task_bytes), [&](Index task, int) {
            const Index first = task * task_bytes;
            file_.read_at(start + first, bytes.subspan(first, std::min(task_bytes, size - first)));
        });
    }

    /// Reading through a short gap is cheaper than another system call. Either way a run has a
    /// bounded cost, so reading a whole file takes time in proportion to its frames.
    void read_runs(Index start, Index run, Index period, std::span<std::byte> bytes,
                   neuro::Context& workers) const {
        constexpr Index short_period = 4096;
        const Index runs = std::ssize(bytes) / run;
        const Index group = task_bytes / std::min(period, short_period);
        workers.parallel_for(ceil_div(runs, group), [&](Index task, int) {
            const Index first = task * group;
            const Index count = std::min(group, runs - first);
            if (period > short_period) {
                for (Index i = first; i < first + count; ++i)
                    file_.read_at(start + i * period, bytes.subspan(i * run, run));
                return;
            }
            Scratch scratch;
            const Index length = (count - 1) * period + run;
            const std::span stretch(scratch.reserve(length), length);
            file_.read_at(start + first * period, stretch);
            for (Index i = 0; i < count; ++i)
                std::memcpy(&bytes[(first + i) * run], &stretch[i * period], run);
        });
    }

    File file_;
    Index offset_;
};

}  // namespace

Index ArrayHeader::bytes_from(std::size_t axis) const {
    constexpr Index most_bytes = Index{1} << 60;
    Index bytes = type.bytes();
    for (const Index length : std::span(shape).subspan(axis)) {
        if (length < 0 || length > most_bytes / std::max<Index>(bytes, 1))
            fail("the array's header gives an impossible shape");
        bytes *= length;
    }
    return bytes;
}

void require_one_candidate(std::vector<std::string> described) {
    if (described.empty()) fail("it has no data set of numbers with two or more axes");
    if (described.size() == 1) return;

    constexpr std::size_t most_listed = 12;
    const std::size_t count = described.size();
    if (count > most_listed) {
        described.resize(most_listed);
        described.emplace_back("...");
    }
    fail("it has {} data sets; choose one with --dataset: {}", count, fmt::join(described, ", "));
}

const std::byte* read_slab(Array& array, const Slab& slab, Scratch& scratch,
                           neuro::Context& workers) {
    const ArrayHeader& header = array.header();
    const Index size = header.bytes_from(0) / header.shape[slab.axis] * slab.count;
    const std::span bytes(scratch.reserve(size), size);
    array.read(slab, bytes, workers);
    if (header.byte_order != std::endian::native) {
        if (header.type.bytes() == 2) reverse_each<2>(bytes);
        if (header.type.bytes() == 4) reverse_each<4>(bytes);
        if (header.type.bytes() == 8) reverse_each<8>(bytes);
    }
    return bytes.data();
}

std::unique_ptr<Array> open_raw(ArrayHeader header, File file, Index offset) {
    file.require_size(offset + header.bytes_from(0));
    return std::make_unique<RawArray>(std::move(header), std::move(file), offset);
}

}  // namespace striate::data
