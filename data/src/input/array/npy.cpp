#include <striate/neuro/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include "input/array/array.hpp"

// A .npy file has a magic string, a version, a length, a Python dictionary and then the values.
namespace striate::data {
namespace {

[[noreturn]] void fail_header() {
    fail("the .npy header is damaged");
}

void skip(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// The text of the dictionary from the start of a key's value.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
    const auto colon = dictionary.find(':', dictionary.find(key));
    if (colon == std::string_view::npos) fail_header();
    dictionary.remove_prefix(colon + 1);
    skip(dictionary, " ");
    return dictionary;
}

/// Reads a type such as '<f4'.
ArrayHeader parse_type(std::string_view text) {
    using enum SampleType::Kind;
    if (text.starts_with('[')) fail("a structured array is not light; save one of its fields");
    if (text.size() < 2) fail_header();
    const auto descriptor = text.substr(1, text.find(text[0], 1) - 1).substr(0, 16);
    auto code = descriptor;
    skip(code, "<>|=");
    if (code.starts_with('O'))
        fail("an array of Python objects cannot be read; stack frames of one size into numbers");
    if (code.starts_with('c')) fail("a complex array is not light; save its real part or modulus");

    const auto order = descriptor.starts_with('>')   ? std::endian::big
                       : descriptor.starts_with('<') ? std::endian::little
                                                     : std::endian::native;
    if (code == "b1") return {{unsigned_integer, 1}};
    for (const int bytes : {1, 2, 4, 8}) {
        if (code == fmt::format("u{}", bytes)) return {{unsigned_integer, 8 * bytes}, order};
        if (code == fmt::format("i{}", bytes)) return {{signed_integer, 8 * bytes}, order};
        if (code == fmt::format("f{}", bytes) && bytes > 1)
            return {{floating_point, 8 * bytes}, order};
    }
    fail("the dtype must be bool, an integer, or a float of up to 64 bits, got {:?}", descriptor);
}

std::vector<Index> parse_shape(std::string_view text) {
    if (!text.starts_with('(')) fail_header();
    std::vector<Index> shape;
    for (skip(text, "( "); !text.starts_with(')'); skip(text, "L, ")) {  // Python 2 wrote 28L
        const auto [end, error] =
            std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
        if (error != std::errc{}) fail_header();
        text.remove_prefix(end - text.data());
    }
    return shape;
}

bool parse_bool(std::string_view text) {
    if (!text.starts_with("True") && !text.starts_with("False")) fail_header();
    return text.starts_with("True");
}

}  // namespace

std::unique_ptr<Array> open_npy(const std::filesystem::path& path) {
    File file(path);
    std::array<std::uint8_t, 12> preamble = {};
    file.read_at(0, std::as_writable_bytes(std::span(preamble)));
    const int version = preamble[6];
    if (version < 1 || version > 3) fail(".npy version {} is unknown", version);

    const Index start = version == 1 ? 10 : 12;
    Index length = 0;
    for (Index i = start - 1; i >= 8; --i) length = length << 8 | preamble[i];
    constexpr Index longest_header = 1 << 20;
    if (length > longest_header) fail_header();
    std::string dictionary(length, '\0');
    file.read_at(start, std::as_writable_bytes(std::span(dictionary)));

    ArrayHeader header = parse_type(value_of(dictionary, "descr"));
    header.shape = parse_shape(value_of(dictionary, "shape"));
    header.fortran_order = parse_bool(value_of(dictionary, "fortran_order"));
    if (header.fortran_order) std::ranges::reverse(header.shape);
    return open_raw(std::move(header), std::move(file), start + length);
}

}  // namespace striate::data
