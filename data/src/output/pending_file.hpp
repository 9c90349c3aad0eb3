#pragma once

#include <filesystem>
#include <fstream>
#include <mutex>

namespace striate::data {

/// Keeps abandon_outputs() waiting. Hold it while a pending path is opened, which would create the
/// file again, and while several files are committed together.
std::unique_lock<std::recursive_mutex> lock_outputs();

/// A file that is written aside and then renamed, so that it appears whole or not at all.
class PendingFile {
public:
    /// Makes the folder, and refuses a target that exists unless told to `overwrite` it.
    PendingFile(std::filesystem::path target, bool overwrite);
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    /// Removes what was not committed.
    ~PendingFile();

    /// Where to write.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// A stream to path(). Close and check it before commit().
    [[nodiscard]] std::ofstream open() const;
    void commit();

private:
    void check_target() const;

    std::filesystem::path target_;
    std::filesystem::path path_;
    bool overwrite_;
};

}  // namespace striate::data
