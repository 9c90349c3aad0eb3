#pragma once

#include <striate/neuro/error.hpp>

#include <array>
#include <csetjmp>
#include <cstdio>

namespace striate::data {

/// Turns the errors of libpng and libjpeg into exceptions. Their error callbacks must not return,
/// and an exception cannot be relied on to pass through C, so the callbacks jump back here.
class ErrorTrap {
public:
    explicit ErrorTrap(const char* format) : format_(format) {}

    /// Runs library calls. A jump skips destructors, so `calls` must create nothing that has one.
    template <class Calls>
    void run(const Calls& calls) {
        if (setjmp(return_point_) != 0) fail("unreadable {}: {}", format_, cause_.data());
        calls();
    }

    [[noreturn]] void spring(const char* cause) {
        std::snprintf(cause_.data(), cause_.size(), "%s", cause);
        std::longjmp(return_point_, 1);
    }

private:
    const char* format_;
    std::jmp_buf return_point_ = {};
    std::array<char, 200> cause_ = {};
};

}  // namespace striate::data
