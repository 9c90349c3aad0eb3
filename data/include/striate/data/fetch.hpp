#pragma once

#include <striate/neuro/grid.hpp>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace striate::data {

struct FetchOptions {
    /// An http or https address that holds the same files, in place of the usual one.
    std::string mirror = {};
    /// Replaces files whose contents are not the published ones. Otherwise they are an error.
    bool overwrite = false;
    /// Called before each download.
    std::function<void(const std::string& address)> on_start = {};
    /// Called as bytes arrive, if the server gives their total. It may throw, to cancel.
    std::function<void(Index done, Index total)> on_progress = {};
    /// Called for each file once it is known to be right.
    std::function<void(const std::filesystem::path& file, bool downloaded)> on_ready = {};
};

/// Downloads into `folder` the files that it lacks of "mnist", "fashion-mnist" or "svhn". Each
/// appears only once its checksum is right.
void fetch_data_set(std::string_view name, const std::filesystem::path& folder,
                    const FetchOptions& options = {});

}  // namespace striate::data
