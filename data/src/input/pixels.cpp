#include "input/pixels.hpp"

#include <striate/neuro/error.hpp>

#include <cmath>
#include <limits>
#include <new>
#include <utility>

namespace striate::data {

double SampleType::full_scale() const {
    if (!is_integer()) return 1;
    const int value_bits = kind == Kind::signed_integer ? bits - 1 : bits;
    return static_cast<double>(~std::uint64_t{0} >> (64 - value_bits));
}

std::string SampleType::name() const {
    if (!is_integer()) return "floating point";
    return fmt::format("{}{}-bit", kind == Kind::signed_integer ? "signed " : "", bits);
}

Half::operator double() const {
    using Limits = std::numeric_limits<double>;
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const double sign = bits >> 15 ? -1 : 1;
    if (exponent == 31) return fraction == 0 ? sign * Limits::infinity() : Limits::quiet_NaN();
    if (exponent == 0) return sign * std::ldexp(fraction, -24);
    return sign * std::ldexp(1024 + fraction, exponent - 25);
}

void Layout::validate() const {
    if (size.height < 1 || size.width < 1 || size.height > max_side || size.width > max_side)
        fail("each side of a frame must be from 1 to {} pixels, got {}x{}", max_side, size.width,
             size.height);
    if (channels < 1 || channels > max_frame_values / size.area())
        fail("a frame must have from 1 to {} values, got {} channels of {}x{}", max_frame_values,
             channels, size.width, size.height);
}

Layout Orientation::upright(Layout stored) const {
    if (transposes()) std::swap(stored.size.height, stored.size.width);
    return stored;
}

Pixels Pixels::interleaved(const Layout& layout, const std::byte* data, Index samples) {
    return {.layout = layout,
            .data = data,
            .channel_stride = 1,
            .row_stride = layout.size.width * samples,
            .column_stride = samples,
            .alpha_offset = samples - 1};
}

Pixels Pixels::upright(Orientation orientation) const {
    Pixels turned = *this;
    const auto reverse = [&](Index& stride, Index length) {
        turned.data += (length - 1) * stride * layout.type.bytes();
        stride = -stride;
    };
    const int tag = orientation.tag;
    if (tag == 2 || tag == 3 || tag == 7 || tag == 8)
        reverse(turned.column_stride, layout.size.width);
    if (tag == 3 || tag == 4 || tag == 6 || tag == 7)
        reverse(turned.row_stride, layout.size.height);
    if (orientation.transposes()) std::swap(turned.row_stride, turned.column_stride);
    turned.layout = orientation.upright(layout);
    return turned;
}

double Pixels::at(Index channel, Index row, Index column) const {
    const Index i = offset(channel, row, column);
    return layout.type.visit(data,
                             [i](const auto* samples) { return static_cast<double>(samples[i]); });
}

std::byte* Scratch::reserve(Index bytes) {
    if (bytes > capacity_) {
        memory_.reset();
        memory_.reset(new (std::nothrow) std::byte[bytes]);
        capacity_ = memory_ ? bytes : 0;
        if (!memory_) fail("there is not enough memory for {} bytes of pixels", bytes);
    }
    return memory_.get();
}

}  // namespace striate::data
