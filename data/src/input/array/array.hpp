#pragma once

#include <striate/neuro/context.hpp>

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "input/file.hpp"
#include "input/pixels.hpp"

// Errors give the cause, and leave naming the file to the caller.
namespace striate::data {

struct ArrayHeader {
    SampleType type;
    std::endian byte_order = std::endian::native;
    std::vector<Index> shape = {};  ///< In the order of storage: the last axis varies fastest.
    bool fortran_order = false;     ///< Its users see the axes in reverse.
    std::string axes = {};          ///< As for --axes, if the file says what they are.

    /// The bytes of one step along the axis before `axis`, so bytes_from(0) is the whole array.
    /// Throws if that is beyond any file.
    [[nodiscard]] Index bytes_from(std::size_t axis) const;
};

/// Positions [first, first + count) along one axis, and everything along the others.
struct Slab {
    std::size_t axis = 0;
    Index first = 0;
    Index count = 0;
};

/// An array in a file.
class Array {
public:
    explicit Array(ArrayHeader header) : header_(std::move(header)) {}
    virtual ~Array() = default;

    [[nodiscard]] const ArrayHeader& header() const { return header_; }

    /// Fills `bytes`, which is of the slab's size, in the file's order of axes and of bytes.
    virtual void read(const Slab& slab, std::span<std::byte> bytes, neuro::Context& workers) = 0;
    /// How many positions along an axis cost little more to read than one.
    [[nodiscard]] virtual Index grain(std::size_t /*axis*/) const { return 1; }

    /// The 1-D integer array of labels that comes with this one, or null.
    std::unique_ptr<Array> labels;

private:
    ArrayHeader header_;
};

/// A slab's values, in the host's byte order.
const std::byte* read_slab(Array& array, const Slab& slab, Scratch& scratch,
                           neuro::Context& workers);

/// Throws unless a file has just one array that could hold frames. Each is a name and a shape.
void require_one_candidate(std::vector<std::string> described);

/// An array that lies uncompressed in a file, from `offset`.
std::unique_ptr<Array> open_raw(ArrayHeader header, File file, Index offset);
std::unique_ptr<Array> open_npy(const std::filesystem::path& path);
/// Gzipped or not.
std::unique_ptr<Array> open_idx(const std::filesystem::path& path);
/// An empty `dataset` takes the only one that could hold frames.
std::unique_ptr<Array> open_hdf5(const std::filesystem::path& path, const std::string& dataset);
/// MATLAB's level 5 format. An empty `variable` takes the only one that could hold frames.
std::unique_ptr<Array> open_mat(const std::filesystem::path& path, const std::string& variable);
bool is_hdf5(const std::filesystem::path& path);

}  // namespace striate::data
