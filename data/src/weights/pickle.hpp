#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "weights/budget.hpp"

namespace striate::data {

/// A value in a pickle. Where Python would import a name or call it, this only records the request.
struct Pickled {
    enum class Kind {
        none,
        boolean,
        integer,
        real,
        string,
        sequence,    ///< A tuple or a list.
        dictionary,  ///< Its `items` are keys and values in turn, and so are a call's.
        global,      ///< `text` is "module.name".
        call,        ///< Of `target`, with `arguments`, and then given `state` and `items`.
        persistent,  ///< Something outside the pickle, which `target` identifies.
        other,       ///< Bytes, a set, or an integer beyond 64 bits.
    };

    Kind kind = Kind::none;
    Index integer = 0;
    double real = 0;
    std::string text = {};
    std::vector<const Pickled*> items = {};
    const Pickled* target = nullptr;
    const Pickled* arguments = nullptr;
    const Pickled* state = nullptr;

    // These throw if the value is of another kind.
    [[nodiscard]] Index as_integer() const;
    [[nodiscard]] const std::string& as_string() const;
    [[nodiscard]] const std::vector<const Pickled*>& as_sequence() const;
    [[nodiscard]] const Pickled& at(std::size_t index) const;
};

/// One pickle of protocol 2 to 5. Its values may be shared, and may contain themselves.
struct Pickle {
    std::deque<Pickled> values;  ///< All of them, so that none is freed by recursion.
    const Pickled* root = nullptr;

    /// Reads the pickle at the front of `bytes`, and removes it from them.
    Pickle(std::string_view& bytes, Budget& budget);
    Pickle(const Pickle&) = delete;
    Pickle& operator=(const Pickle&) = delete;
};

/// Removes `count` bytes from the front of `bytes`, or throws.
std::string_view take_bytes(std::string_view& bytes, std::uint64_t count);
/// The same for a little-endian number of up to 8 bytes.
std::uint64_t take_number(std::string_view& bytes, std::size_t width);

}  // namespace striate::data
