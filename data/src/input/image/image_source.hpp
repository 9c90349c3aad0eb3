#pragma once

#include "input/image/catalog.hpp"
#include "input/source.hpp"

namespace striate::data {

/// The pages of the catalog's files, as frames. Every header is read now, so that a mismatch is
/// found before any work starts.
std::unique_ptr<Source> make_image_source(Catalog catalog, const InputOptions& options,
                                          neuro::Context& workers);

}  // namespace striate::data
