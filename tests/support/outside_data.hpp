#pragma once

#include <catch2/catch_test_macros.hpp>

#include <cstdlib>
#include <filesystem>

namespace striate::test {

/// A file or folder under $STRIATE_TEST_DATA. Without it the test is skipped, or fails in CI.
inline std::filesystem::path outside_data(const std::filesystem::path& name) {
    const char* root = std::getenv("STRIATE_TEST_DATA");
    if (root != nullptr && std::filesystem::exists(root / name)) return root / name;
    if (std::getenv("CI") != nullptr) FAIL("missing under STRIATE_TEST_DATA: " << name);
    SKIP("needs " << name << " under STRIATE_TEST_DATA");
    return {};
}

}  // namespace striate::test
