#pragma once

#include <striate/neuro/grid.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace striate::data {

/// IEEE 754 binary16.
struct Half {
    std::uint16_t bits;
    explicit operator double() const;
};

/// How one stored value is held: in the host's byte order, in the smallest word that has room.
struct SampleType {
    enum class Kind { unsigned_integer, signed_integer, floating_point };
    Kind kind = Kind::unsigned_integer;
    int bits = 8;  ///< 1 for bool

    [[nodiscard]] Index bytes() const { return std::bit_ceil(static_cast<unsigned>(bits + 7) / 8); }
    [[nodiscard]] bool is_integer() const { return kind != Kind::floating_point; }
    /// An integer type's maximum, and 1 for floating point.
    [[nodiscard]] double full_scale() const;
    /// Such as "8-bit" or "signed 16-bit".
    [[nodiscard]] std::string name() const;

    /// Calls body(data), with `data` cast to point to the matching C++ type.
    template <class Body>
    auto visit(const std::byte* data, const Body& body) const {
        using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
        using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;
        if (kind == Kind::floating_point) return visit_one_of<Half, float, double>(data, body);
        if (kind == Kind::signed_integer)
            return visit_one_of<int8_t, int16_t, int32_t, int64_t>(data, body);
        return visit_one_of<uint8_t, uint16_t, uint32_t, uint64_t>(data, body);
    }

    bool operator==(const SampleType&) const = default;

private:
    template <class T, class... Wider, class Body>
    auto visit_one_of(const std::byte* data, const Body& body) const {
        if constexpr (sizeof...(Wider) > 0)
            if (bytes() > Index{sizeof(T)}) return visit_one_of<Wider...>(data, body);
        return body(reinterpret_cast<const T*>(data));
    }
};

enum class Alpha { none, straight, premultiplied };

/// What a header says of a frame.
struct Layout {
    SampleType type;
    Index channels = 1;  ///< Not counting alpha.
    Size size;
    Alpha alpha = Alpha::none;

    /// Throws unless the frame is within the limits of grid.hpp.
    void validate() const;
    bool operator==(const Layout&) const = default;
};

/// The EXIF and TIFF orientation tag: how to turn stored rows so that the picture is upright.
struct Orientation {
    int tag = 1;  ///< From 1 to 8. Anything else leaves the picture as stored.

    [[nodiscard]] bool transposes() const { return tag >= 5 && tag <= 8; }
    [[nodiscard]] Layout upright(Layout stored) const;
};

/// A view of one frame's stored values. Offsets and strides count samples, and may be negative.
struct Pixels {
    Layout layout;
    const std::byte* data = nullptr;
    Index channel_stride = 0;
    Index row_stride = 0;
    Index column_stride = 0;
    Index alpha_offset = 0;  ///< From a pixel's first channel to its alpha.

    /// Rows of pixels that have `samples` values each, of which the last is any alpha.
    static Pixels interleaved(const Layout& layout, const std::byte* data, Index samples);

    [[nodiscard]] Pixels upright(Orientation orientation) const;
    [[nodiscard]] Index offset(Index channel, Index row, Index column) const {
        return channel * channel_stride + row * row_stride + column * column_stride;
    }
    [[nodiscard]] double at(Index channel, Index row, Index column) const;
};

/// Memory that is reused from frame to frame. It is not cleared, so a header that promises more
/// than its file holds costs nothing.
class Scratch {
public:
    /// Room for `bytes`, aligned for any sample. Earlier contents may be lost.
    std::byte* reserve(Index bytes);

private:
    std::unique_ptr<std::byte[]> memory_;
    Index capacity_ = 0;
};

}  // namespace striate::data
