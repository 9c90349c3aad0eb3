#include "backend/cuda/bank_layout.hpp"

#include <striate/neuro/error.hpp>

#include <map>
#include <set>

namespace striate::neuro::backend::cuda {
namespace {

std::set<Index> channels_of(const BankCell& cell) {
    std::set<Index> channels;
    for (const ChannelTaps& taps : cell.q0) channels.insert(taps.channel);
    for (const ChannelTaps& taps : cell.q1) channels.insert(taps.channel);
    return channels;
}

/// Offsets within a frame are ints.
void require_addressable(Index quads) {
    if (quads > max_frame_values)
        fail("on CUDA, a bank may hold {} values for a frame, and this one needs {}",
             max_frame_values, quads);
}

}  // namespace

QuadGrid::QuadGrid(const BankDesign& design) : spacing(design.stride % 2 == 0 ? 2 : 1) {
    const auto starts = [&](Index outputs) {
        return ((outputs - 1) * design.stride + design.kernel - 1) / spacing + 1;
    };
    size = {starts(design.output.height), starts(design.output.width)};
    require_addressable(design.channels * size.area());
}

BankLayout::BankLayout(const BankDesign& design) : design_(design) {
    struct Group {
        std::vector<int> complex;
        std::vector<int> simple;
    };
    std::map<std::set<Index>, Group> groups;
    for (int index = 0; index < std::ssize(design.cells); ++index) {
        const BankCell& cell = design.cells[index];
        Group& group = groups[channels_of(cell)];
        (cell.complex ? group.complex : group.simple).push_back(index);
    }
    for (const auto& [channels, group] : groups) {
        for (const int cell : group.complex) cells_.insert(cells_.end(), 2, cell);
        cells_.insert(cells_.end(), group.simple.begin(), group.simple.end());
        while (cells_.size() % PackedMatrix::tile_rows != 0) cells_.push_back(no_cell);
    }
}

float BankLayout::weight(Index row, Index channel, Index y, Index x) const {
    if (cells_[row] == no_cell || y >= design_.kernel || x >= design_.kernel) return 0;
    const BankCell& cell = design_.cells[cells_[row]];
    float sum = 0;
    for (const ChannelTaps& taps : cell.complex&& row % 2 == 1 ? cell.q1 : cell.q0)
        if (taps.channel == channel) sum += taps.values[y * design_.kernel + x];
    return sum;
}

QuadMatrix BankLayout::forward() const {
    const QuadGrid grid(design_);
    std::vector<int> offsets;
    for (Index channel = 0; channel < design_.channels; ++channel)
        for (Index y = 0; y < design_.kernel; y += 2)
            for (Index x = 0; x < design_.kernel; x += 2)
                offsets.push_back(static_cast<int>(channel * grid.size.area() +
                                                   (y * grid.size.width + x) / grid.spacing));
    const auto weights = [this, side = design_.kernel / 2 + 1](Index row, Index quad) {
        const Index channel = quad / (side * side);
        const Index y = quad / side % side * 2;
        const Index x = quad % side * 2;
        return float4{weight(row, channel, y, x), weight(row, channel, y, x + 1),
                      weight(row, channel, y + 1, x), weight(row, channel, y + 1, x + 1)};
    };
    return {std::ssize(cells_), std::move(offsets), weights};
}

QuadMatrix BankLayout::backward() const {
    std::vector<int> offsets(cells_.size() / 4);
    require_addressable(std::ssize(offsets) * design_.output.area());
    for (Index quad = 0; quad < std::ssize(offsets); ++quad)
        offsets[quad] = static_cast<int>(quad * design_.output.area());
    const auto weights = [this, side = design_.kernel](Index tap, Index quad) {
        const Index channel = tap / (side * side);
        const Index y = tap / side % side;
        const Index x = tap % side;
        return float4{weight(4 * quad, channel, y, x), weight(4 * quad + 1, channel, y, x),
                      weight(4 * quad + 2, channel, y, x), weight(4 * quad + 3, channel, y, x)};
    };
    return {design_.channels * design_.kernel * design_.kernel, std::move(offsets), weights};
}

}  // namespace striate::neuro::backend::cuda
