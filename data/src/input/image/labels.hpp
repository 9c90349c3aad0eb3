#pragma once

#include "input/image/catalog.hpp"

namespace striate::data {

/// Labels a folder's files by their class folders or by Tiny ImageNet's val_annotations.txt, if it
/// has either. Throws if the class folders are really the splits of a data set.
void assign_labels(Catalog& catalog);

}  // namespace striate::data
