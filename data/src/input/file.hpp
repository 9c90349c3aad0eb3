#pragma once

#include <striate/neuro/grid.hpp>

#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string>

namespace striate::data {

/// A file open for reading. Its errors give the cause, and leave naming the file to the caller.
class File {
public:
    explicit File(const std::string& path);

    [[nodiscard]] std::FILE* stream() const { return stream_.get(); }
    [[nodiscard]] Index size() const;
    /// Up to `count` bytes from the start, where the stream is left.
    [[nodiscard]] std::string head(std::size_t count) const;
    /// Fills `bytes` or throws. Threads may call it at once.
    void read_at(Index offset, std::span<std::byte> bytes) const;

    /// Throws unless the file has the `bytes` that its header implies.
    void require_size(Index bytes) const;

private:
    struct Close {
        void operator()(std::FILE* stream) const { std::fclose(stream); }
    };
    std::unique_ptr<std::FILE, Close> stream_;
};

/// The most that deflate can shrink data by: a run of 258 bytes in two bits.
inline constexpr Index best_deflate_ratio = 1032;

}  // namespace striate::data
