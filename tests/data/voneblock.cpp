// The V1 bank against the output of the published VOneBlock.

#include <striate/neuro/v1.hpp>

#include <highfive/H5File.hpp>

#include "neuro/lab.hpp"
#include "support/outside_data.hpp"

namespace striate::test {
namespace {

constexpr double pixels_per_degree = 32;

struct Reference {
    HighFive::File file{outside_data("reference/voneblock.h5").string()};

    [[nodiscard]] Array array(const char* name) const {
        const HighFive::DataSet set = file.getDataSet(name);
        const auto shape = set.getDimensions();
        Array result{{shape.begin(), shape.end()}, std::vector<double>(set.getElementCount())};
        set.read_raw(result.values.data());
        return result;
    }
    [[nodiscard]] Index number(const char* name) const {
        return file.getAttribute(name).read<Index>();
    }

    [[nodiscard]] V1Bank bank() const {
        return {.simple_cells = number("simple_channels"),
                .complex_cells = number("complex_channels"),
                .stride = number("stride"),
                .gain = static_cast<double>(number("k_exc")),
                .q0 = array("q0"),
                .q1 = array("q1")};
    }
};

TEST_CASE("The bank reproduces the VOneBlock, given its kernels", "[voneblock]") {
    Lab lab;
    const Reference reference;
    const Array input = reference.array("input");
    const Layout layout =
        Layout::image({{input.shape[2], input.shape[3]}, pixels_per_degree}, input.shape[1]);
    const Field stimulus =
        Field::from(lab.context, layout, Values(input.values.begin(), input.values.end()));
    const Field response = lab.response(reference.bank(), stimulus, Border::zero);
    const Array output = reference.array("output");
    CHECK(largest_difference(response.values(), output.values) < 2e-6 * peak(output.values));
}

TEST_CASE("Gabors match the VOneBlock's kernels, given their parameters", "[voneblock]") {
    const Reference reference;
    const auto frequency = reference.array("cycles_per_pixel").values;
    const auto sigma_x = reference.array("sigma_x").values;
    const auto sigma_y = reference.array("sigma_y").values;
    const auto theta = reference.array("theta").values;
    const auto phase = reference.array("phase").values;
    for (const auto& [name, shift] : {std::pair{"q0", 0.0}, {"q1", pi / 2}}) {
        const Array kernels = reference.array(name);
        const Index area = kernels.shape[2] * kernels.shape[3];
        for (Index cell = 0; cell < kernels.shape[0]; ++cell) {
            // All planes but one are zero.
            std::vector<double> expected(area);
            for (Index i = 0; i < kernels.shape[1] * area; ++i)
                expected[i % area] += kernels.values[cell * kernels.shape[1] * area + i];
            const Taps taps =
                gabor_from_vonenet(frequency[cell], sigma_x[cell], sigma_y[cell], theta[cell],
                                   phase[cell] + shift, pixels_per_degree)
                    .sample_cropped(pixels_per_degree, kernels.shape[2] / 2);
            CAPTURE(name, cell);
            CHECK(largest_difference(taps.values, expected) < 2e-6 * peak(expected));
        }
    }
}

}  // namespace
}  // namespace striate::test
