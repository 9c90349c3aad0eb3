#pragma once

#include "input/image/catalog.hpp"

namespace striate::data {

/// "train", "val" or "test" if a folder's name is a usual spelling of one. Otherwise empty.
std::string_view split_named(std::string_view folder);

/// Labels a folder's files by their class folders or by Tiny ImageNet's val_annotations.txt, if it
/// has either. Throws if the class folders are really the splits of a data set.
void assign_labels(Catalog& catalog);

}  // namespace striate::data
