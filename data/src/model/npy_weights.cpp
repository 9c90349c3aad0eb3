#include "model/npy_weights.hpp"

#include <striate/neuro/error.hpp>

#include "input/array/array.hpp"
#include "input/format.hpp"

namespace striate::data {
namespace {

/// The same numbers with their axes in reverse order.
neuro::Array transposed(const neuro::Array& array) {
    neuro::Array result{{array.shape.rbegin(), array.shape.rend()}, array.values};
    for (Index from = 0; from < std::ssize(array.values); ++from) {
        Index rest = from;
        Index to = 0;
        for (const Index length : result.shape) {
            to = to * length + rest % length;
            rest /= length;
        }
        result.values[to] = array.values[from];
    }
    return result;
}

}  // namespace

neuro::Array read_npy_weights(const std::filesystem::path& path) {
    constexpr Index most_values = Index{1} << 28;
    if (format_of(File(path)).kind != Format::Kind::npy) fail("this is not a .npy file");
    const auto file = open_npy(path);
    const ArrayHeader& header = file->header();
    const Index count = header.bytes_from(0) / header.type.bytes();
    if (header.shape.empty() || count < 1 || count > most_values)
        fail("weights must be an array of 1 to {} values, got {}", most_values, count);

    Scratch scratch;
    neuro::Context serial({.threads = 1});
    const std::byte* bytes = read_slab(*file, {.count = header.shape.front()}, scratch, serial);

    neuro::Array array{header.shape, std::vector<double>(count)};
    header.type.visit(bytes, [&](const auto* values) {
        for (Index i = 0; i < count; ++i) array.values[i] = static_cast<double>(values[i]);
    });
    return header.fortran_order ? transposed(array) : array;
}

}  // namespace striate::data
