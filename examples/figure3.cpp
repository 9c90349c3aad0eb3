// Fig. 3 of Fioresi & Petkovic: Z(θ)F of a dark disc, at θ = π/4, 3π/4, 5π/4 and 7π/4.
// It writes figure3.png, with the panels in reading order. Red is positive and blue is negative.

#include <striate/data/picture.hpp>
#include <striate/neuro/simulator.hpp>
#include <striate/neuro/stimulus.hpp>
#include <striate/neuro/v1.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

using namespace striate;
using namespace striate::neuro;
using std::numbers::pi;

int main() {
    Context context;

    // The disc's edge is only 0.11° wide, so it needs a fine grid.
    const Grid grid{.size = {1200, 1200}, .pixels_per_degree = 100};
    const Field disc = render(context, DarkDisc{.radius = 5}, grid);

    // Channel j is Z(2πj/8)F, so the paper's angles are the odd channels.
    const Field bundle = respond(context, Orientation{.angles = 8}, disc).on_host(context);
    const Field panels(context, bundle.layout().with_channels({"pi/4", "3pi/4", "5pi/4", "7pi/4"}));

    bool correct = true;
    for (Index panel = 0; panel < 4; ++panel) {
        const std::span<float> map = bundle.plane(0, 2 * panel + 1);
        std::ranges::copy(map, panels.plane(0, panel).begin());

        // The closed form peaks at 10 per degree, on the rim, a quarter turn on from θ.
        const double theta = static_cast<double>(2 * panel + 1) * pi / 4;
        const Index peak = std::ranges::max_element(map) - map.begin();
        const double x = grid.x(peak % grid.size.width);
        const double y = grid.y(peak / grid.size.width);
        fmt::print("{:>5}: peak {:.2f} at ({:+.2f}, {:+.2f})\n", panels.layout().channels[panel],
                   map[peak], x, y);
        correct = correct && std::abs(map[peak] - 10) < 0.2 &&
                  std::hypot(x + 5 * std::sin(theta), y - 5 * std::cos(theta)) < 0.25;
    }

    data::write_picture(panels, "figure3.png");
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
