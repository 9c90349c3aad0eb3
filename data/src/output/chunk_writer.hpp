#pragma once

#include <striate/neuro/context.hpp>

#include <array>

#include "output/hdf5_writing.hpp"

namespace striate::data {

/// Streams frames into a data set. Each chunk is a contiguous piece of a batch, which is narrowed
/// and compressed in parallel and handed to HDF5 finished, so the library copies nothing.
class ChunkWriter {
public:
    struct Format {
        /// Frames, channels, rows and columns.
        std::array<Index, 4> shape;
        /// The axes that the data set has. The others must have length 1.
        std::vector<int> axes;
        Index batch;  ///< The frames in every write() but the last.
        bool half_precision;
        bool compress;
        bool allows_nan;  ///< As "undefined here". Infinity is never written.
    };

    ChunkWriter(hid_t group, const std::string& stage, const std::string& name,
                const Format& format);

    [[nodiscard]] hdf5::Handle& dataset() { return dataset_; }
    void write(const float* values, Index first_frame, Index frames, neuro::Context& workers) const;

private:
    [[nodiscard]] hdf5::Shape stored(const std::array<Index, 4>& all) const;
    void check_finite(std::span<const float> values, Index first_frame) const;
    void write_chunk(std::span<const float> values, const std::array<Index, 4>& corner) const;

    std::string name_;
    Format format_;
    std::array<Index, 4> chunk_;
    hdf5::Handle dataset_;
};

}  // namespace striate::data
