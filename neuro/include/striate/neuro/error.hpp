#pragma once

#include <fmt/format.h>

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace striate {

/// Something the caller can put right. The message is one line that names the value and the rule.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
    throw Error(fmt::format(message, std::forward<Args>(args)...));
}

/// The one of `known` that `name` is probably a misspelling of, or nothing.
std::string_view closest_name(std::string_view name, std::span<const std::string> known);

/// Throws "unknown <what> '<name>'", with the closest of `known` or else all of them.
[[noreturn]] void fail_unknown(std::string_view what, std::string_view name,
                               std::span<const std::string> known);

/// Runs `body`, and puts "<subject>: " before the message of an Error that it throws.
template <class Body>
decltype(auto) concerning(std::string_view subject, Body&& body) {
    try {
        return std::forward<Body>(body)();
    } catch (const Error& error) {
        fail("{}: {}", subject, error.what());
    }
}

}  // namespace striate
