#include "neuro/backend/cases.hpp"

namespace striate::test {
namespace {

std::vector<Summary> summarize(Context& context, const float* values, const float* weights,
                               Size size) {
    const auto summaries = context.allocate<Summary>(size.height);
    context.backend().summarize(values, weights, size.height, size.width, summaries.data());
    return context.download(summaries.data(), size.height);
}

void check_summaries(Context& context, Size size, bool weighted) {
    CAPTURE(size.height, size.width, weighted);
    Random random(0);
    const auto values = random.values(size.area(), weighted ? 100 : -100, 0.5F);
    const auto weights = weighted ? random.values(size.area()) : std::vector<float>(size.area(), 1);
    const Array device_values(context, values);
    const Array device_weights(context, weights);
    const auto summarize_from = [&](Index row) {
        const Index start = row * size.width;
        return summarize(context, device_values.data() + start,
                         weighted ? device_weights.data() + start : nullptr,
                         {size.height - row, size.width});
    };

    const auto summaries = summarize_from(0);
    for (Index row = 0; row < size.height; ++row) {
        std::vector<float> products;
        double sum = 0;
        for (Index index = row * size.width; index < (row + 1) * size.width; ++index) {
            products.push_back(values[index] * weights[index]);
            sum += double{values[index]} * weights[index];
        }
        const double tolerance = weighted ? 1e-7 : 1e-12;  // a product may be rounded to float
        REQUIRE(std::abs(summaries[row].sum - sum) <= tolerance * absolute_sum(products));
        REQUIRE(summaries[row].minimum == std::ranges::min(products));
        REQUIRE(summaries[row].maximum == std::ranges::max(products));
    }
    CHECK(summarize_from(size.height - 1).front().sum == summaries.back().sum);
}

TEST_CASE("a summary has the sum, minimum and maximum of its row") {
    Context context(each_device());
    for (const Size size : {Size{1, 1}, {700, 3}, {5, 31}, {3, 1025}, {4, 20011}, {2, 1100003}})
        for (const bool weighted : {false, true}) check_summaries(context, size, weighted);
}

}  // namespace
}  // namespace striate::test
