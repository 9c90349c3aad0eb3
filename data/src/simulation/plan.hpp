#pragma once

#include "simulation/feed.hpp"

namespace striate::data {

/// `context` is the one that will compute.
SimulationPlan plan_simulation(const neuro::Model& model, const Feed& feed,
                               const SimulationOptions& options, const neuro::Context& context);

}  // namespace striate::data
