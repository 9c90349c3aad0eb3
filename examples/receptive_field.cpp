// A ganglion cell's response to gratings, beside the closed form, and the bound on its slope.

#include <striate/neuro/lipschitz.hpp>
#include <striate/neuro/simulator.hpp>
#include <striate/neuro/stimulus.hpp>

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <numbers>

using namespace striate::neuro;

int main() {
    Context context;  // the CPU; Context(Device::cuda) is a GPU

    // Everything is in degrees. With an odd size, the central pixel lies on the origin.
    const DiscAnnulus cell{.radius = 0.25};
    const Grid grid{.size = {257, 257}, .pixels_per_degree = 128};
    bool correct = true;

    fmt::print("cycles/deg  simulated  closed form  (deg^2)\n");
    for (const double frequency : {0.5, 1.0, 2.0, 4.0}) {
        const Grating grating{.frequency = frequency};
        const Field response =
            respond(context, cell, render(context, grating, grid)).on_host(context);
        const double simulated = response.at(0, 0, 128, 128);  // frame, channel, row, column

        // The cell is balanced, so only the modulation counts, times the field's transform.
        const double k = 2 * std::numbers::pi * frequency;
        const double exact = grating.mean * grating.contrast * cell.transform(0, k).real();
        fmt::print("{:10}  {:9.5f}  {:11.5f}\n", frequency, simulated, exact);
        correct = correct && std::abs(simulated - exact) < 0.01 * std::abs(exact);
    }

    // However rough the light is, between 0 and 1, the response has a bounded slope.
    const double bound = lipschitz_constant(cell, {.low = 0, .high = 1});
    const auto slope = [&](const Field& light) {
        return measure_lipschitz(context, respond(context, cell, light)).value;
    };
    const double of_noise = slope(render(context, WhiteNoise{}, grid));
    const double of_worst = slope(steepest_input(context, cell.sample(grid.pixels_per_degree),
                                                 grid.pixels_per_degree, Axis::x));
    fmt::print("\nsteepest slope: {:.3f} for noise, {:.3f} for the worst input, bound {:.3f}\n",
               of_noise, of_worst, bound);
    correct = correct && of_noise < bound && of_worst <= bound && of_worst > 0.95 * bound;

    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
