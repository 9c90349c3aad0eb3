#pragma once

#include <striate/neuro/error.hpp>
#include <striate/neuro/grid.hpp>

namespace striate::data {

/// The bytes that reading a PyTorch file may produce. Shared objects, broadcast strides and
/// compression each let a small file describe any amount, so all work is paid for from here first.
class Budget {
public:
    explicit Budget(Index file_size) : left_(ratio * file_size + (spare_mebibytes << 20)) {}

    void spend(std::size_t bytes) {
        if (bytes > static_cast<std::size_t>(left_))
            fail("the contents would take more than {} times the file's size and {} MiB", ratio,
                 spare_mebibytes);
        left_ -= static_cast<Index>(bytes);
    }

private:
    static constexpr Index ratio = 32;  // room for a layer that is tied many times
    static constexpr Index spare_mebibytes = 64;

    Index left_;
};

}  // namespace striate::data
