#pragma once

#include <striate/data/data_set.hpp>

#include "input/source.hpp"

namespace striate::data {

/// One for each of a data set's splits, with labels that index its classes.
using Sources = std::vector<std::unique_ptr<Source>>;

/// For splits that are IDX or MAT files. Sets the classes, and tells which IDX data set it is.
Sources open_file_splits(DataSet& set, const InputOptions& options, neuro::Context& workers);
/// For splits that are folders. Sets the classes, and moves splits without any to `unlabelled`.
Sources open_folder_splits(DataSet& set, const InputOptions& options, neuro::Context& workers);

std::vector<Index> labels_of(const Source& source);

}  // namespace striate::data
