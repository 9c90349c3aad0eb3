#include <striate/data/data_set.hpp>
#include <striate/data/fetch.hpp>
#include <striate/data/stimulus_series.hpp>

#include <fmt/ranges.h>

#include <algorithm>

#include "commands.hpp"
#include "console.hpp"

namespace striate::cli {
namespace {

struct Arguments {
    std::string name;
    std::string folder;
    data::FetchOptions fetch;
    std::optional<Index> limit;
    std::optional<std::string> resize;
    std::optional<std::string> crop;
};

void say_entry(std::string_view key, std::string_view text) {
    say(fmt::format("{:<9}{}", key, text));
}

void fetch(const Arguments& arguments) {
    exit_cleanly_on_signals();
    std::optional<Progress> progress;
    data::FetchOptions options = arguments.fetch;
    options.on_start = [](const std::string& address) { say_entry("fetching", address); };
    options.on_progress = [&](Index done, Index total) {
        if (!progress) progress.emplace(total, "bytes");
        progress->update(done);
    };
    options.on_ready = [&](const std::filesystem::path& file, bool downloaded) {
        progress.reset();
        say_entry(downloaded ? "wrote" : "kept", file.string());
    };
    data::fetch_data_set(arguments.name,
                         arguments.folder.empty() ? arguments.name : arguments.folder, options);
}

std::string describe(const data::Split& split, std::size_t classes) {
    std::vector<Index> counts(classes);
    for (const Index label : split.labels) ++counts[label];
    const auto [least, most] = std::ranges::minmax(counts);
    return fmt::format("{}, {} a class, in {}", counted(split.count(), "image"),
                       least == most ? fmt::to_string(most) : fmt::format("{} to {}", least, most),
                       split.path.string());
}

void info(const Arguments& arguments) {
    constexpr std::size_t most_listed = 20;
    data::DataSetOptions options = {.limit = arguments.limit, .read = {}};
    if (arguments.resize) options.resize = data::parse_size(*arguments.resize);
    if (arguments.crop) options.crop = data::parse_size(*arguments.crop);
    neuro::Context workers;
    const data::DataSet set = data::load_data_set(arguments.folder, options, workers);

    say_entry("kind", set.kind);
    say_entry("images", fmt::format("{}x{}, {}", set.size.width, set.size.height,
                                    counted(set.channels, "channel")));
    const auto listed = std::span(set.classes).first(std::min(set.classes.size(), most_listed));
    say_entry("classes", fmt::format("{}: {}{}", set.classes.size(), fmt::join(listed, ", "),
                                     set.classes.size() > most_listed ? ", ..." : ""));
    for (const data::Split& split : set.splits)
        say_entry(split.name, describe(split, set.classes.size()));
    for (const auto& path : set.unlabelled)
        say_entry("unused", path.string() + ", whose images have no classes");
}

}  // namespace

void add_data_commands(CLI::App& program) {
    const auto arguments = std::make_shared<Arguments>();
    CLI::App& group = *program.add_subcommand("data", "Download or describe a labelled data set");
    group.require_subcommand(1);

    CLI::App& get = *group.add_subcommand("fetch", "Download a data set, and check its checksums");
    get.add_option("NAME", arguments->name, "mnist, fashion-mnist or svhn")->required();
    get.add_option("--data", arguments->folder, "The folder for its files. Default: ./NAME")
        ->type_name("DIR");
    get.add_option("--mirror", arguments->fetch.mirror, "Another address that holds the same files")
        ->type_name("URL");
    get.add_flag("--force", arguments->fetch.overwrite, "Replace files whose checksum is wrong");
    get.callback([arguments] { fetch(*arguments); });

    CLI::App& show = *group.add_subcommand("info", "Print a data set's kind, splits and classes");
    show.add_option("DIR", arguments->folder, "The data set's folder")->required();
    show.add_option("--limit", arguments->limit, "Cap each split, evenly over the classes");
    show.add_option("--resize", arguments->resize, "Scale each image to cover this size")
        ->type_name("WxH");
    show.add_option("--crop", arguments->crop, "Keep this much of each image's centre")
        ->type_name("WxH");
    show.callback([arguments] { info(*arguments); });
}

}  // namespace striate::cli
