#include "sets/published.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace striate::data {

std::span<const Published> published_sets() {
    static const std::vector<std::string> digits = {"0", "1", "2", "3", "4",
                                                    "5", "6", "7", "8", "9"};
    // The addresses are those that torchvision uses.
    static const std::vector<Published> sets = {
        {"mnist",
         "https://ossci-datasets.s3.amazonaws.com/mnist",
         {{"train-images-idx3-ubyte.gz", 47040016, "6bbc9ace898e44ae57da46a324031adb"},
          {"train-labels-idx1-ubyte.gz", 60008, "a25bea736e30d166cdddb491f175f624"},
          {"t10k-images-idx3-ubyte.gz", 7840016, "2646ac647ad5339dbf082846283269ea"},
          {"t10k-labels-idx1-ubyte.gz", 10008, "27ae3e4e09519cfbb04c329615203637"}},
         digits,
         {{5, 0, 4, 1, 9, 2, 1, 3, 1, 4}, {7, 2, 1, 0, 4, 1, 4, 9, 5, 9}}},
        {"fashion-mnist",
         "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
         {{"train-images-idx3-ubyte.gz", 47040016, "f4a8712d7a061bf5bd6d2ca38dc4d50a"},
          {"train-labels-idx1-ubyte.gz", 60008, "9018921c3c673c538a1fc5bad174d6f9"},
          {"t10k-images-idx3-ubyte.gz", 7840016, "8181f5470baa50b63fa0f6fddb340f0a"},
          {"t10k-labels-idx1-ubyte.gz", 10008, "15d484375f8d13e6eb1aabb0c3f46965"}},
         {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker",
          "Bag", "Ankle boot"},
         {{9, 0, 0, 3, 0, 2, 7, 2, 5, 5}, {9, 2, 1, 1, 6, 1, 4, 6, 5, 7}}},
        {"svhn",
         "http://ufldl.stanford.edu/housenumbers",
         {{"train_32x32.mat", 182040794, "e26dedcc434d2e4c54c9b2d4a06d8373"},
          {"test_32x32.mat", 64275384, "eb5a983be6a315427106f1b164d9cef3"}},
         digits},
    };
    return sets;
}

const Published* find_published(std::string_view name) {
    const auto sets = published_sets();
    const auto found = std::ranges::find(sets, name, &Published::name);
    return found == sets.end() ? nullptr : &*found;
}

std::string fetch_command(std::string_view name, const std::filesystem::path& folder) {
    return fmt::format("`striate data fetch {} --data {}`", name, folder.string());
}

}  // namespace striate::data
