#include <striate/neuro/error.hpp>

#include <algorithm>
#include <utility>

#include "input/image/image_source.hpp"
#include "input/text.hpp"
#include "sets/recognise.hpp"
#include "sets/sources.hpp"

namespace striate::data {
namespace {

/// A split with a single folder comes with no labels. That folder is a class if it is named as one.
void label_lone_class(Catalog& catalog, const std::vector<std::string>& classes) {
    const std::string& folder = catalog.folders[catalog.files.front().folder];
    const std::string name = folder.substr(0, folder.find('/'));
    if (!std::ranges::binary_search(classes, name, natural_less)) return;
    catalog.classes = {name};
    for (auto& file : catalog.files) file.label = 0;
}

/// From the split's own numbering to that of `classes`, by name.
void renumber(Catalog& catalog, const std::vector<std::string>& classes) {
    std::vector<std::int32_t> numbers;
    for (const std::string& name : catalog.classes) {
        const auto found = std::ranges::lower_bound(classes, name, natural_less);
        if (found == classes.end() || *found != name)
            fail("{} has the class '{}', which the train split lacks", catalog.root, name);
        numbers.push_back(static_cast<std::int32_t>(found - classes.begin()));
    }
    for (auto& file : catalog.files) {
        if (file.label < 0) fail("{} is in no class folder", catalog.path(file));
        file.label = numbers[file.label];
    }
    catalog.classes = classes;
}

}  // namespace

Sources open_folder_splits(DataSet& set, const InputOptions& options, neuro::Context& workers) {
    const bool has_train = set.find("train") != nullptr;
    std::vector<Catalog> catalogs;
    for (const Split& split : set.splits) {
        const auto& own = catalogs.emplace_back(list_folder(split.path, options.poll)).classes;
        if (!has_train || split.name == "train")
            set.classes.insert(set.classes.end(), own.begin(), own.end());
    }
    if (set.classes.empty()) fail_missing(set.splits[0].path, "has fewer than two class folders");
    std::ranges::sort(set.classes, natural_less);
    set.classes.erase(std::ranges::unique(set.classes).begin(), set.classes.end());

    Sources sources;
    auto splits = std::exchange(set.splits, {});
    for (std::size_t i = 0; i < splits.size(); ++i) {
        Catalog& catalog = catalogs[i];
        if (catalog.classes.empty()) label_lone_class(catalog, set.classes);
        if (catalog.classes.empty()) {
            set.unlabelled.push_back(splits[i].path);
            continue;
        }
        renumber(catalog, set.classes);
        catalog.is_folder = false;  // an unreadable file is an error, with no offer to skip it
        sources.push_back(make_image_source(std::move(catalog), options, workers));
        set.splits.push_back(std::move(splits[i]));
    }
    return sources;
}

}  // namespace striate::data
