#include "weights/formats.hpp"
#include "weights/state_dict.hpp"

// Five pickles: a magic number, a version, facts about the host, the saved value, and the keys of
// its storages. Then each storage, after its number of values in 8 bytes.
namespace striate::data {
namespace {

/// Only the ids in the saved value say how wide each storage's values are.
std::map<std::string, DType> storage_types(const Pickle& saved, Budget& budget) {
    std::map<std::string, DType> types;
    for (const Pickled& value : saved.values) {
        if (value.kind != Pickled::Kind::persistent) continue;
        if (value.target->at(0).as_string() != "storage") continue;  // a module's class
        const TorchStorage storage(*value.target, budget);
        types.emplace(storage.key, storage.dtype);
    }
    return types;
}

}  // namespace

Weights read_torch_legacy(const File& file) {
    std::string contents(file.size(), '\0');
    file.read_at(0, std::as_writable_bytes(std::span(contents)));
    std::string_view rest = contents;
    Budget budget(file.size());

    const Pickle magic(rest, budget);
    if (const Index version = Pickle(rest, budget).root->as_integer(); version != 1001)
        fail("the version of PyTorch's legacy format must be 1001, got {}", version);
    const Pickle host(rest, budget);
    const Pickle saved(rest, budget);
    const Pickle keys(rest, budget);

    const auto types = storage_types(saved, budget);
    std::map<std::string, std::string_view> storages;
    for (const Pickled* key : keys.root->as_sequence()) {
        const auto type = types.find(key->as_string());
        if (type == types.end() || storages.contains(key->text))
            fail("the list of storages is damaged at {:?}", key->text);
        const std::uint64_t count = std::min<std::uint64_t>(take_number(rest, 8), contents.size());
        storages[key->text] = take_bytes(rest, count * size_of(type->second));
    }
    const auto read = [&](const std::string& key) {
        if (!storages.contains(key)) fail("its storage {:?} is missing", key);
        return storages.at(key);
    };
    return flatten_state_dict(*saved.root, read, budget);
}

}  // namespace striate::data
