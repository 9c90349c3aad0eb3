#pragma once

#include <striate/neuro/grid.hpp>

#include <zlib.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

namespace striate::data {

/// Reads a gzipped file, or any other as it is. Its errors leave naming the file to the caller.
class GzipStream {
public:
    explicit GzipStream(const std::filesystem::path& path);

    [[nodiscard]] bool is_compressed() const { return gzdirect(stream_.get()) == 0; }
    [[nodiscard]] Index position() const { return gztell(stream_.get()); }

    /// Returns how many bytes it read: fewer than fit only at the end.
    std::size_t read(std::span<std::byte> bytes);
    /// Fills `bytes` or throws.
    void read_at(Index offset, std::span<std::byte> bytes);
    /// Reads past the last byte, which is when zlib compares the checksum.
    void finish();

private:
    void check() const;

    std::unique_ptr<gzFile_s, decltype(&gzclose)> stream_;
};

}  // namespace striate::data
