#pragma once

#include <striate/neuro/options.hpp>

#include <toml++/toml.h>

namespace striate::data {

/// Errors give the line and column.
toml::table parse_toml(std::string_view text);

/// A scalar, a list of names, or nested lists of numbers as an array.
neuro::Value value_from(const toml::node& node);

std::string toml_text(const neuro::Value& value);

/// Lines of `key = value`.
std::string toml_text(const neuro::Options& options);

}  // namespace striate::data
