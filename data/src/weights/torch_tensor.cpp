#include "weights/torch_tensor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "weights/tensor.hpp"

namespace striate::data {
namespace {

DType dtype_of(const Pickled& type) {
    const std::string_view name = std::string_view(type.text).substr(type.text.rfind('.') + 1);
    const auto known = std::ranges::find(dtypes, name, &DTypeNames::torch_storage);
    if (known == dtypes.end()) fail("the type {:?} is not supported", type.text);
    return known->dtype;
}

std::vector<Index> integers(const Pickled& tuple, Budget& budget) {
    const auto& items = tuple.as_sequence();
    budget.spend(items.size() * sizeof(Index));
    std::vector<Index> values(items.size());
    std::ranges::transform(items, values.begin(), &Pickled::as_integer);
    return values;
}

/// Whether a view that is not empty lies in [0, size), worked out so that nothing overflows.
bool fits(Index offset, std::span<const Index> shape, std::span<const Index> strides, Index size) {
    if (offset < 0 || offset >= size) return false;
    Index room = size - 1 - offset;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Index steps = shape[axis] - 1;
        if (steps == 0) continue;
        if (strides[axis] < 0 || strides[axis] > room / steps) return false;
        room -= steps * strides[axis];
    }
    return true;
}

struct Step {
    Index count;
    Index bytes;
};

/// Copies runs of `run` bytes, and returns where they end.
std::byte* copy_runs(std::span<const Step> steps, Index run, const char* from, std::byte* to) {
    if (steps.empty()) return static_cast<std::byte*>(std::memcpy(to, from, run)) + run;
    for (Index i = 0; i < steps[0].count; ++i)
        to = copy_runs(steps.subspan(1), run, from + i * steps[0].bytes, to);
    return to;
}

void gather(const char* from, std::span<const Index> strides, Tensor& tensor) {
    const Index width = size_of(tensor.dtype);
    std::vector<Step> steps;
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        if (tensor.shape[axis] > 1) steps.push_back({tensor.shape[axis], strides[axis] * width});
    Index run = width;
    for (; !steps.empty() && steps.back().bytes == run; steps.pop_back()) run *= steps.back().count;
    copy_runs(steps, run, from, tensor.bytes.data());
}

}  // namespace

TorchStorage::TorchStorage(const Pickled& id, Budget& budget)
    : key(id.at(2).as_string()), dtype(dtype_of(id.at(1))) {
    budget.spend(key.size() + id.at(1).text.size());
    const Index size = id.at(4).as_integer();
    bytes = bytes_of(dtype, std::span(&size, 1));
    if (id.items.size() > 5 && id.at(5).kind != Pickled::Kind::none)
        first = id.at(5).at(1).as_integer();
    if (first < 0 || first > size) fail("a view starts at {} of {} values", first, size);
}

Tensor rebuild_tensor(const Pickled& arguments, const StorageReader& read, Budget& budget) {
    if (arguments.at(0).kind != Pickled::Kind::persistent) fail("the tensor has no storage");
    const TorchStorage storage(*arguments.at(0).target, budget);
    const Index offset = arguments.at(1).as_integer();
    Tensor tensor{storage.dtype, integers(arguments.at(2), budget)};
    const auto strides = integers(arguments.at(3), budget);
    if (strides.size() != tensor.shape.size())
        fail("the tensor has {} axes but {} strides", tensor.shape.size(), strides.size());
    if (arguments.items.size() > 6 && !arguments.at(6).items.empty())
        fail("the tensor is lazily negated; call resolve_neg() before saving it");

    const Index bytes = bytes_of(tensor.dtype, tensor.shape);
    if (bytes == 0) return tensor;
    const Index width = size_of(tensor.dtype);
    const Index size = storage.bytes / width - storage.first;
    if (!fits(offset, tensor.shape, strides, size))
        fail("the shape {} with strides {} and offset {} reaches outside its {} stored values",
             tensor.shape, strides, offset, size);
    const std::string_view stored = read(storage.key);
    if (std::ssize(stored) != storage.bytes)
        fail("its storage must have {} bytes, got {}", storage.bytes, stored.size());

    budget.spend(bytes);
    tensor.bytes.resize(bytes);
    gather(stored.data() + (storage.first + offset) * width, strides, tensor);
    return tensor;
}

}  // namespace striate::data
