// Reads an input and writes out all that came of it, for the Python tests to compare with what
// Pillow, tifffile, h5py and NumPy say.
//
//     dump_input INPUT [--light FILE] [--batch N] [--threads N] [--quiet] [the program's input
//     flags]
//
// Each line of the output is a key and its values, separated by tabs. FILE gets the raw floats.
#include <striate/data/input.hpp>
#include <striate/neuro/error.hpp>

#include <fstream>
#include <map>
#include <stdexcept>
#include <thread>

namespace {

using namespace striate;
using Flags = std::map<std::string, std::string>;

Flags parse_flags(std::span<char*> words) {
    Flags flags = {{"--batch", "256"}, {"--threads", "2"}};
    for (std::size_t i = 0; i < words.size(); ++i) {
        std::string& value = flags[words[i]];
        if (i + 1 < words.size() && !std::string_view(words[i + 1]).starts_with("--"))
            value = words[++i];
    }
    return flags;
}

Size parse_size(const std::string& text) {
    return {.height = std::stoll(text.substr(text.find('x') + 1)), .width = std::stoll(text)};
}

data::InputOptions input_options(const Flags& flags) {
    data::InputOptions options;
    for (const auto& [flag, value] : flags) {
        if (flag == "--encoding") options.encoding = neuro::Encoding::parse(value);
        if (flag == "--white-level") options.white_level = std::stod(value);
        if (flag == "--max-luminance") options.max_luminance = std::stod(value);
        if (flag == "--axes") options.axes = value;
        if (flag == "--dataset") options.dataset = value;
        if (flag == "--resize") options.resize = parse_size(value);
        if (flag == "--crop") options.crop = parse_size(value);
        if (flag == "--limit") options.limit = std::stoll(value);
        if (flag == "--cancel") options.poll = [] { fail("cancelled"); };
        if (flag == "--skip-unreadable")
            options.skip_unreadable = [caller = std::this_thread::get_id()](const auto& message) {
                if (std::this_thread::get_id() != caller) throw std::logic_error("wrong thread");
                fmt::print("skipped\t{}\n", message);
            };
    }
    return options;
}

/// Linux only. getrusage() would include the peak of the process that started this one.
void print_peak_memory() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word;)
        if (word == "VmHWM:" && status >> word) fmt::print("peak_kb\t{}\n", word);
}

void dump(const char* path, const Flags& flags) {
    neuro::Context workers({.threads = std::stoi(flags.at("--threads"))});
    const auto input = data::open_input(path, input_options(flags), workers);
    const auto& info = input->info();
    fmt::print("shape\t{}\t{}\t{}\t{}\n", info.frames, info.channels, info.size.height,
               info.size.width);
    fmt::print("decoding\t{}\nlabelled\t{:d}\n", info.decoding, info.labelled);
    for (const auto& name : info.classes) fmt::print("class\t{}\n", name);

    std::ofstream file;
    if (flags.contains("--light")) file.open(flags.at("--light"), std::ios::binary);
    const bool quiet = flags.contains("--quiet");
    const Index values = info.channels * info.size.area();
    const Index batch = std::min<Index>(std::stoll(flags.at("--batch")), info.frames);
    const auto light = workers.allocate<float>(batch * values);
    for (Index count = batch; count == batch;) {
        const auto origins = input->read(std::span(light.data(), light.size()), workers);
        count = std::ssize(origins);
        file.write(reinterpret_cast<const char*>(light.data()), count * values * 4);
        if (quiet) continue;
        for (const auto& [name, page, label] : origins)
            fmt::print("frame\t{}\t{}\t{}\n", name, page, label);
    }
    if (quiet) print_peak_memory();
}

}  // namespace

// Anything but an Error escapes, and the tests see a crash.
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
    try {
        if (argc < 2) fail("usage: dump_input INPUT [flags]");
        dump(argv[1], parse_flags(std::span(argv, argc).subspan(2)));
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
