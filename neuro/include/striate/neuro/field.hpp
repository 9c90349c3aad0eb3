#pragma once

#include <striate/neuro/context.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace striate::neuro {

/// A base unit times a power of the degree of visual angle.
struct Unit {
    std::string base = "1";
    int degrees = 0;

    /// Such as "1", "deg^2" or "cd/m^2 deg^-1".
    [[nodiscard]] std::string name() const;
    bool operator==(const Unit&) const = default;
};

/// A number that each channel has, such as its preferred orientation.
struct ChannelProperty {
    std::string name;
    std::string unit;
    std::vector<double> values;
};

/// The size to expect of a response, per_stimulus·max|stimulus| + absolute. Rounding error is
/// relative to this and not to the response, which may be a small difference of large terms.
struct Magnitude {
    double per_stimulus = 1;
    double absolute = 0;

    [[nodiscard]] Magnitude times(double gain) const {
        return {gain * per_stimulus, gain * absolute};
    }
};

/// All that is known of a field but its values and its number of frames.
struct Layout {
    Grid grid;
    std::vector<std::string> channels = {"luminance"};
    Unit unit = {};
    /// Set if the frames are times, and empty if they are unrelated images.
    std::optional<double> frames_per_second = {};
    double white = 1;  ///< A display's full scale, in `unit`.
    double reach = 0;  ///< How far in from the edge the border rule has an effect, in degrees.
    Magnitude magnitude = {};
    std::vector<ChannelProperty> properties = {};

    /// One channel is luminance, three are red, green and blue, and others are numbered.
    static Layout image(const Grid& grid, Index channel_count = 1);

    [[nodiscard]] Index channel_count() const { return std::ssize(channels); }
    [[nodiscard]] Index frame_values() const { return channel_count() * grid.size.area(); }
    [[nodiscard]] bool is_rgb() const;
    /// This layout with other channels, which have no properties yet.
    [[nodiscard]] Layout with_channels(std::vector<std::string> names) const;
    void validate() const;
};

inline constexpr Index max_channels = 65536;

/// A float32 array [frame, channel, y, x] on a device. Like a span, a copy shares the values.
class Field {
public:
    /// New memory on the context's device, not initialised.
    Field(Context& context, Layout layout, Index frames = 1);
    /// A view of dense memory that someone else owns, and that `owner` may keep alive.
    Field(float* data, Device device, Layout layout, Index frames = 1,
          std::shared_ptr<void> owner = nullptr);
    /// A copy of whole frames from the host, on the context's device.
    static Field from(Context& context, Layout layout, std::span<const float> values);

    [[nodiscard]] const Layout& layout() const { return *layout_; }
    [[nodiscard]] const Grid& grid() const { return layout_->grid; }
    [[nodiscard]] Index frames() const { return frames_; }
    [[nodiscard]] Index channels() const { return layout_->channel_count(); }
    [[nodiscard]] Index size() const { return frames_ * layout_->frame_values(); }
    [[nodiscard]] Device device() const { return device_; }
    [[nodiscard]] float* data() const { return data_; }

    /// A view of some of the frames.
    [[nodiscard]] Field slice(Index first, Index count) const;
    /// This field if it is on the CPU, or else a copy. It waits for the context's work.
    [[nodiscard]] Field on_host(Context& context) const;

    // These need a field on the CPU.
    [[nodiscard]] std::span<float> values() const;
    [[nodiscard]] std::span<float> plane(Index frame, Index channel) const;
    [[nodiscard]] float& at(Index frame, Index channel, Index row, Index column) const;

private:
    std::shared_ptr<const Layout> layout_;
    Index frames_;
    Device device_;
    std::shared_ptr<void> owner_;
    float* data_;
};

}  // namespace striate::neuro
