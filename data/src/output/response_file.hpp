#pragma once

#include <striate/data/simulation.hpp>

#include "output/chunk_writer.hpp"
#include "output/frame_table.hpp"

namespace striate::data {

/// Writes the format of docs/response-file.md.
class ResponseFile {
public:
    /// `columns` gives the names and types of what append() will bring for each frame.
    ResponseFile(const std::filesystem::path& path, const SimulationPlan& plan,
                 const SimulationOptions& options, const FrameTable& columns);

    /// `arrays` are on the host, in the plan's order.
    void append(std::span<const neuro::Field> arrays, const FrameTable& table,
                neuro::Context& workers);
    void close();

private:
    void add_stage(const SimulationPlan& plan, std::span<const RecordedArray> arrays,
                   const FrameTable& columns, bool compress);
    void write_rows();

    hdf5::Handle file_;
    std::vector<ChunkWriter> arrays_;
    std::vector<hdf5::Handle> columns_;  ///< The whole table, once for each stage.
    FrameTable held_rows_;
    Index written_rows_ = 0;
    Index frames_ = 0;
};

/// The model that a response file holds, as TOML.
std::string stored_model(const std::filesystem::path& path);

}  // namespace striate::data
