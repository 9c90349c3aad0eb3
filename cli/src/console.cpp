#include "console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <string>

namespace striate::cli {
namespace {

std::atomic<int> pending_signal = 0;

void put(std::FILE* stream, const std::string& text) {
    std::fputs(text.c_str(), stream);
    std::fflush(stream);
}

/// File names may hold line breaks and terminal escapes.
std::string printable(std::string_view text) {
    std::string result(text);
    std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return result;
}

}  // namespace

void say(std::string_view line) {
    put(stdout, printable(line) + "\n");
}

void complain(std::string_view message) {
    put(stderr, "striate: " + printable(message) + "\n");
}

void defer_interrupts() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
        if (std::signal(number, [](int caught) { pending_signal = caught; }) == SIG_IGN &&
            number == SIGHUP)
            std::signal(number, SIG_IGN);  // under nohup
    // These would kill the program. Ignored, they make the write fail.
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
    if (const int number = pending_signal; number != 0) throw Interrupted(number);
}

Progress::~Progress() {
    if (line_open_) std::fputs("\r\033[K", stdout);
    std::fflush(stdout);
}

double Progress::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::update(Index done) {
    const double now = seconds();
    if (now < next_) return;
    const double share = static_cast<double>(done) / static_cast<double>(total_);
    const std::string line = fmt::format("         {}/{} frames, {:.0f}%, {:.0f} s left", done,
                                         total_, 100 * share, now / share - now);
    line_open_ = isatty(STDOUT_FILENO) != 0;
    put(stdout, line_open_ ? "\r\033[K" + line : line + "\n");
    next_ = now + (line_open_ ? 0.2 : std::min(now, 60.0));
}

}  // namespace striate::cli
