#include "lab.hpp"

namespace striate::test {

// Its skip is what shows that the other tests ran on the CPU alone.
TEST_CASE("The whole suite runs on CUDA as well", "[devices]") {
    if (available_devices().size() == 1) {
        CHECK_THROWS_WITH(Context(Device::cuda), ContainsSubstring("cannot use CUDA"));
        SKIP("no GPU");
    }
    Context context(Device::cuda);
    const Field light = render(context, Uniform{0.25}, {{2, 3}});
    CHECK_THROWS_WITH(light.values(), ContainsSubstring("on the GPU"));
    CHECK(light.on_host(context).at(0, 0, 1, 2) == 0.25);
}

}  // namespace striate::test
