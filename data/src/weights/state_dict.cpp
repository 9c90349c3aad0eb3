#include "weights/state_dict.hpp"

#include <algorithm>
#include <optional>

namespace striate::data {
namespace {

using enum Pickled::Kind;

/// A plain value as text that Python would read back.
std::optional<std::string> text_of(const Pickled& value) {
    if (value.kind == none) return "None";
    if (value.kind == boolean) return value.integer != 0 ? "True" : "False";
    if (value.kind == integer) return fmt::to_string(value.integer);
    if (value.kind == real) return fmt::to_string(value.real);
    if (value.kind == string) return value.text;
    return std::nullopt;
}

class Flattener {
public:
    Flattener(const StorageReader& read, Budget& budget) : read_(read), budget_(budget) {}

    Weights run(const Pickled& root) && {
        add("", root, 0);
        if (weights_.tensors.empty()) fail("it holds no tensors; save a model's state_dict()");
        return std::move(weights_);
    }

private:
    void add(const std::string& name, const Pickled& value, int depth) {
        constexpr int deepest = 64;
        constexpr std::size_t entry_bytes = 128;  // about what a map's node takes
        if (depth > deepest) fail("it contains itself, or is nested more than {} deep", deepest);
        budget_.spend(entry_bytes + name.size() + value.text.size());

        if (auto text = text_of(value)) {
            insert(weights_.metadata, name, std::move(*text));
        } else if (value.kind == sequence) {
            for (std::size_t i = 0; i < value.items.size(); ++i)
                add(joined(name, fmt::to_string(i)), *value.items[i], depth + 1);
        } else if (value.kind == dictionary) {
            add_items(name, value, depth);
        } else if (value.kind == call) {
            refuse_module(name, value);
            add_call(name, value, depth);
        } else {
            weights_.skipped.push_back(name);
        }
    }

    void add_items(const std::string& name, const Pickled& mapping, int depth) {
        if (mapping.items.size() % 2 != 0) fail("the pickle is damaged: a key has no value");
        for (std::size_t i = 0; i < mapping.items.size(); i += 2)
            add_item(name, *mapping.items[i], *mapping.items[i + 1], depth);
    }

    void add_item(const std::string& name, const Pickled& key, const Pickled& value, int depth) {
        if (const auto text = text_of(key))
            add(joined(name, *text), value, depth + 1);
        else
            add(joined(name, "?"), {other}, depth + 1);  // such a key gives no name
    }

    /// The few calls whose results are known without making them.
    void add_call(const std::string& name, const Pickled& value, int depth) {
        const std::string& function = value.target->text;
        const Pickled& arguments = *value.arguments;
        if (function == "torch._utils._rebuild_tensor_v2" ||
            function == "torch._utils._rebuild_tensor") {
            const std::string key = name.empty() ? "tensor" : name;
            insert(weights_.tensors, key, concerning(fmt::format("{:?}", key), [&] {
                       return rebuild_tensor(arguments, read_, budget_);
                   }));
        } else if (function.starts_with("torch._utils._rebuild_parameter") ||
                   function == "torch.Size") {
            add(name, arguments.at(0), depth + 1);
        } else if (function.starts_with("torch._tensor._rebuild_from_type")) {
            // A tensor with attributes: (function, type, its arguments, the attributes).
            add(name, {.kind = call, .target = &arguments.at(0), .arguments = &arguments.at(2)},
                depth + 1);
        } else if (function.starts_with("torch._utils._rebuild")) {
            fail("{:?}: only dense tensors of the usual types are supported, not those of {:?}",
                 name, function);
        } else if (function == "collections.OrderedDict" || function == "collections.defaultdict") {
            // Python 2 passes an OrderedDict its pairs.
            if (function == "collections.OrderedDict" && !arguments.items.empty())
                for (const Pickled* pair : arguments.at(0).as_sequence())
                    add_item(name, pair->at(0), pair->at(1), depth);
            add_items(name, value, depth);
        } else if (function == "argparse.Namespace" && value.state != nullptr) {
            add(name, *value.state, depth + 1);
        } else {
            weights_.skipped.push_back(name);
        }
    }

    /// A module's class can have any name, but its attributes give it away.
    void refuse_module(const std::string& name, const Pickled& object) {
        if (object.state == nullptr) return;
        const auto& items = object.state->items;
        budget_.spend(items.size());
        if (std::ranges::any_of(items, [](const Pickled* key) { return key->text == "_modules"; }))
            fail("{} is a whole pickled module, which only Python can load; save its state_dict()",
                 name.empty() ? "this" : fmt::format("{:?}", name));
    }

    static std::string joined(const std::string& name, const std::string& part) {
        return name.empty() ? part : name + '.' + part;
    }

    template <class Map>
    static void insert(Map& map, const std::string& name, Map::mapped_type value) {
        if (!map.emplace(name, std::move(value)).second) fail("two values are named {:?}", name);
    }

    const StorageReader& read_;
    Budget& budget_;
    Weights weights_;
};

}  // namespace

Weights flatten_state_dict(const Pickled& root, const StorageReader& read, Budget& budget) {
    return Flattener(read, budget).run(root);
}

}  // namespace striate::data
