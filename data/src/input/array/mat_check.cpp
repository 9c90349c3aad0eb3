#include "input/array/mat_check.hpp"

#include <striate/neuro/error.hpp>

#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <vector>

// After its header, the file is a list of elements: a type and a length of 4 bytes each, and then
// the data. An array is an element that holds others: its flags, shape, name and values.
namespace striate::data {
namespace {

constexpr Index header_bytes = 128;
constexpr Index tag_bytes = 8;
constexpr Index head_bytes = 4096;  // enough to reach an array's values

/// The start of an element, and how long the whole of it really is.
struct Element {
    bool big_endian = false;
    std::vector<Bytef> head = {};
    Index size = 0;

    [[nodiscard]] Index word(Index offset) const {
        if (offset + 4 > std::ssize(head)) fail("it ends early");
        Index value = 0;
        for (Index i = 0; i < 4; ++i) value = value << 8 | head[offset + (big_endian ? i : 3 - i)];
        return value;
    }
};

template <class Visit>
void for_each_variable(const File& file, const Visit& visit) {
    file.require_size(header_bytes);
    Element element{file.head(header_bytes).ends_with("MI")};
    for (Index offset = header_bytes; offset < file.size(); offset += element.size) {
        element.head.resize(std::clamp(file.size() - offset, tag_bytes, head_bytes));
        file.read_at(offset, std::as_writable_bytes(std::span(element.head)));
        element.size = tag_bytes + element.word(4);
        visit(offset, element);
    }
}

Element inflated(const File& file, Index offset, const Element& packed) {
    constexpr Index block = Index{1} << 17;
    Element element{packed.big_endian};
    std::vector<Bytef> input(std::min(block, packed.size));
    std::vector<Bytef> output(block);
    z_stream stream = {};
    int status = inflateInit(&stream);
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, inflateEnd);
    for (Index done = tag_bytes; status == Z_OK;) {
        if (stream.avail_in == 0) {
            const auto part = std::span(input).first(std::min(block, packed.size - done));
            file.read_at(offset + done, std::as_writable_bytes(part));
            done += std::ssize(part);
            stream.next_in = part.data();
            stream.avail_in = part.size();
        }
        stream.next_out = output.data();
        stream.avail_out = block;
        status = inflate(&stream, Z_NO_FLUSH);
        const Index got = block - stream.avail_out;
        if (element.size < head_bytes)
            element.head.insert(element.head.end(), output.begin(), output.begin() + got);
        element.size += got;
    }
    if (status != Z_STREAM_END) fail("it does not unzip to its checksum");
    return element;
}

/// An element inside an array. Up to 4 bytes of data may share the tag.
struct Part {
    Index type, bytes, data, next;

    Part(const Element& array, Index offset) {
        const Index first = array.word(offset);
        const bool small = first >> 16 != 0;
        type = first & 0xffff;
        bytes = small ? first >> 16 : array.word(offset + 4);
        data = offset + (small ? 4 : tag_bytes);
        next = (data + bytes + 7) / 8 * 8;
    }
};

void check_values(const Element& array) {
    if (array.word(0) != MAT_T_MATRIX || array.size == tag_bytes) return;
    const Part flags(array, tag_bytes);
    const Index kind = array.word(flags.data) & 0xff;
    if (kind < MAT_C_DOUBLE || kind > MAT_C_UINT64) return;
    const Part shape(array, flags.next);
    const Part name(array, shape.next);
    const Part values(array, name.next);

    // A double cannot overflow here, and is exact for any length that can be right.
    auto bytes = static_cast<double>(
        values.type <= MAT_T_UINT64 ? Mat_SizeOf(static_cast<matio_types>(values.type)) : 0);
    for (Index i = 0; i < shape.bytes; i += 4)
        bytes *= static_cast<double>(array.word(shape.data + i));
    if (bytes != static_cast<double>(values.bytes) || values.data + values.bytes > array.size)
        fail("its values do not match its shape");
}

}  // namespace

void check_mat_lengths(const File& file) {
    for_each_variable(file, [&](Index offset, const Element& element) {
        file.require_size(offset + element.size);
    });
}

void check_mat_contents(const File& file) {
    for_each_variable(file, [&](Index offset, const Element& element) {
        concerning(fmt::format("the variable at byte {} is damaged", offset), [&] {
            check_values(element.word(0) == MAT_T_COMPRESSED ? inflated(file, offset, element)
                                                             : element);
        });
    });
}

}  // namespace striate::data
