#pragma once

#include <striate/neuro/stimulus.hpp>

namespace striate::neuro {

void draw_scene(Context& context, const Field& field, const DrawOptions& options);

}  // namespace striate::neuro
