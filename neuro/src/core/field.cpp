#include <striate/neuro/field.hpp>

#include <striate/neuro/error.hpp>

#include <cmath>

namespace striate::neuro {
namespace {

std::vector<std::string> rgb_names() {
    return {"red", "green", "blue"};
}

void check_channel_count(Index count) {
    if (count < 1 || count > max_channels)
        fail("a field must have from 1 to {} channels, got {}", max_channels, count);
}

}  // namespace

std::string Unit::name() const {
    if (degrees == 0) return base;
    const std::string power = degrees == 1 ? "deg" : fmt::format("deg^{}", degrees);
    return base == "1" ? power : base + " " + power;
}

Layout Layout::image(const Grid& grid, Index channel_count) {
    check_channel_count(channel_count);
    if (channel_count == 1) return {grid};
    if (channel_count == 3) return {grid, rgb_names()};
    Layout layout{grid, {}};
    for (Index i = 0; i < channel_count; ++i) layout.channels.push_back(std::to_string(i));
    return layout;
}

bool Layout::is_rgb() const {
    return channels == rgb_names();
}

Layout Layout::with_channels(std::vector<std::string> names) const {
    Layout result = *this;
    result.channels = std::move(names);
    result.properties.clear();
    return result;
}

void Layout::validate() const {
    grid.validate();
    check_channel_count(channel_count());
    if (frame_values() > max_frame_values)
        fail("a frame may hold {} values, but {} channels of {}x{} are {}", max_frame_values,
             channel_count(), grid.size.width, grid.size.height, frame_values());
    if (frames_per_second && !(*frames_per_second > 0 && std::isfinite(*frames_per_second)))
        fail("frames per second must be positive, got {}", *frames_per_second);
    if (!(white > 0 && white < 1e30))
        fail("the luminance of white must be positive, got {}", white);
}

Field::Field(float* data, Device device, Layout layout, Index frames, std::shared_ptr<void> owner)
    : layout_(std::make_shared<const Layout>(std::move(layout))),
      frames_(frames),
      device_(device),
      owner_(std::move(owner)),
      data_(data) {
    layout_->validate();
    constexpr Index max_values = Index{1} << 48;
    if (frames < 0 || frames > max_values / layout_->frame_values())
        fail("a field cannot have {} frames of {} values", frames, layout_->frame_values());
}

Field::Field(Context& context, Layout layout, Index frames)
    : Field(nullptr, context.device(), std::move(layout), frames) {
    const auto buffer = context.allocate<float>(size());
    owner_ = buffer.memory();
    data_ = buffer.data();
}

Field Field::from(Context& context, Layout layout, std::span<const float> values) {
    layout.validate();
    const Index per_frame = layout.frame_values();
    if (std::ssize(values) % per_frame != 0)
        fail("{} values do not make whole frames of {}", values.size(), per_frame);
    Field field(context, std::move(layout), std::ssize(values) / per_frame);
    context.copy(values.data(), field.data(), field.size());
    context.synchronize();
    return field;
}

Field Field::slice(Index first, Index count) const {
    if (first < 0 || count < 0 || first + count > frames_)
        fail("cannot take {} frames from frame {} of a field with {}", count, first, frames_);
    Field part = *this;
    part.frames_ = count;
    part.data_ += first * layout_->frame_values();
    return part;
}

Field Field::on_host(Context& context) const {
    if (device_ == Device::cpu) return *this;
    if (context.device() != device_) fail("copying a field from the GPU needs a CUDA context");
    const auto host = std::make_shared<std::vector<float>>(context.download(data_, size()));
    return {host->data(), Device::cpu, *layout_, frames_, host};
}

std::span<float> Field::values() const {
    if (device_ != Device::cpu) fail("the field is on the GPU; call on_host() to read it");
    return {data_, static_cast<std::size_t>(size())};
}

std::span<float> Field::plane(Index frame, Index channel) const {
    if (frame < 0 || frame >= frames_ || channel < 0 || channel >= channels())
        fail("no frame {}, channel {} in a field of {} frames and {} channels", frame, channel,
             frames_, channels());
    const Index area = grid().size.area();
    return values().subspan((frame * channels() + channel) * area, area);
}

float& Field::at(Index frame, Index channel, Index row, Index column) const {
    const Size size = grid().size;
    if (row < 0 || row >= size.height || column < 0 || column >= size.width)
        fail("no row {}, column {} in a field of {}x{}", row, column, size.width, size.height);
    return plane(frame, channel)[row * size.width + column];
}

}  // namespace striate::neuro
