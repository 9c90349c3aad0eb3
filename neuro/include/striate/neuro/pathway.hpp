#pragma once

#include <striate/neuro/stage.hpp>

#include <optional>
#include <string>
#include <vector>

namespace striate::neuro {

/// The name by which a stage reads the stimulus.
inline constexpr std::string_view stimulus_name = "input";

struct Node {
    std::string name;
    Stage stage;
    std::vector<std::string> inputs;
    std::optional<Border> border = {};  ///< In place of the pathway's.
};

/// A node with the layouts that a given stimulus leads to.
struct WiredNode {
    Wiring wiring;
    std::vector<Output> outputs;
};

/// A small graph of stages, each of which reads the stimulus or the responses of earlier ones.
class Pathway {
public:
    explicit Pathway(Border border = Border::mirror) : border_(border) {}

    /// Without `inputs`, the stage reads the one before it.
    Pathway& add(std::string name, Stage stage, std::vector<std::string> inputs = {},
                 std::optional<Border> border = {});

    [[nodiscard]] Border border() const { return border_; }
    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
    [[nodiscard]] std::vector<std::string> names() const;
    [[nodiscard]] Index index_of(std::string_view name) const;
    /// The indices of the named stages, in order and once each. No names means the last stage.
    [[nodiscard]] std::vector<Index> indices_of(const std::vector<std::string>& names) const;

    /// Checks the pathway against a stimulus, and gives every output's layout, without running.
    [[nodiscard]] std::vector<WiredNode> wire(const Layout& stimulus, std::uint64_t seed = 0) const;
    /// The same pathway with nothing left to defaults or to sampling.
    [[nodiscard]] Pathway resolved(const Layout& stimulus, std::uint64_t seed = 0) const;

private:
    Border border_;
    std::vector<Node> nodes_;
};

}  // namespace striate::neuro
