#include "neuro/backend/cases.hpp"

namespace striate::test {
namespace {

TEST_CASE("values survive a trip through staging and device memory") {
    Context context(each_device());
    constexpr Index count = 1001;
    const auto values = Random(0).values(count);
    const auto sent = context.allocate_staging(count);
    const auto first = context.allocate<float>(count);
    const auto second = context.allocate<float>(count);
    const auto received = context.allocate_staging(count);
    std::ranges::copy(values, sent.data());
    context.copy(sent.data(), first.data(), count);
    context.copy(first.data(), second.data(), count);
    context.copy(second.data(), received.data(), count);
    context.synchronize();
    CHECK(std::equal(values.begin(), values.end(), received.data()));
    CHECK(reinterpret_cast<std::uintptr_t>(first.data()) % 64 == 0);
}

}  // namespace
}  // namespace striate::test
