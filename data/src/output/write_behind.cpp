#include "output/write_behind.hpp"

#include <fcntl.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "input/file.hpp"

namespace striate::data {

std::jthread write_behind(const std::filesystem::path& path) {
    return std::jthread([file = File(path)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        while (!stop.stop_requested()) {
            // This starts writing the dirty pages, and drops those already written. It is only
            // advice.
            posix_fadvise(fileno(file.stream()), 0, 0, POSIX_FADV_DONTNEED);
            never.wait_for(lock, stop, std::chrono::milliseconds(20), [] { return false; });
        }
    });
}

}  // namespace striate::data
