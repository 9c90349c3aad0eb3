#pragma once

#include <striate/neuro/grid.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace striate::data {

/// The size and the checksum are those of the unzipped contents, so that a copy that was zipped
/// again is still right.
struct PublishedFile {
    std::string_view name;
    Index bytes;
    std::string_view md5;
};

/// A data set that can be fetched.
struct Published {
    std::string_view name;
    std::string_view address;
    std::vector<PublishedFile> files;
    std::vector<std::string> classes;
    /// The first labels of the training and test sets, which tell apart files of the same name.
    std::vector<std::vector<Index>> openings = {};
};

std::span<const Published> published_sets();
/// Null if there is none of this name.
const Published* find_published(std::string_view name);

/// The command that fetches a data set into a folder.
std::string fetch_command(std::string_view name, const std::filesystem::path& folder);

}  // namespace striate::data
