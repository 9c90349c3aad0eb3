#include <new>

#include "commands.hpp"
#include "console.hpp"

namespace {

int run(int argc, char** argv) {
    CLI::App program("Simulates the early visual pathway: retina, LGN and V1.", "striate");
    program.set_version_flag("--version", "striate " STRIATE_VERSION);
    program.require_subcommand(0, 1);
    striate::cli::add_simulate_command(program);
    striate::cli::add_data_commands(program);
    striate::cli::add_model_commands(program);
    try {
        program.parse(argc, argv);
        if (program.get_subcommands().empty()) throw CLI::CallForHelp();
    } catch (const CLI::Success& request) {
        return program.exit(request);
    } catch (const CLI::ParseError& error) {
        striate::cli::complain(std::string(error.what()) + "; see --help");
        return 2;
    }
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    using striate::cli::complain;
    try {
        return run(argc, argv);
    } catch (const std::bad_alloc&) {
        complain("not enough memory");
    } catch (const std::exception& error) {
        complain(error.what());
    }
    return 1;
}
