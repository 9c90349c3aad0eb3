#include "core/thread_pool.hpp"

#include <algorithm>
#include <chrono>

#ifdef __linux__
#include <sched.h>
#endif

namespace striate::neuro {
namespace {

/// Waking a thread takes longer than many of the loops do, so poll briefly before sleeping.
template <class Ready>
void wait_until(std::mutex& mutex, std::condition_variable& signal, Ready ready) {
    using Clock = std::chrono::steady_clock;
    const auto give_up = Clock::now() + std::chrono::microseconds(50);
    while (!ready()) {
        if (Clock::now() < give_up) continue;
        std::unique_lock lock(mutex);
        signal.wait(lock, ready);
        return;
    }
}

/// Taking the mutex first keeps the signal from passing a thread that is about to sleep.
void wake(std::mutex& mutex, std::condition_variable& signal) {
    const std::lock_guard lock(mutex);
    signal.notify_all();
}

}  // namespace

int usable_cores() {
#ifdef __linux__
    if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

ThreadPool::~ThreadPool() {
    stopping_ = true;
    wake(mutex_, work_posted_);
}

void ThreadPool::run(int count, const std::function<void(int)>& body) {
    while (std::ssize(helpers_) + 1 < std::min(count, threads_))
        helpers_.emplace_back([this] { serve(); });
    body_ = &body;
    unfinished_ = count;
    unclaimed_ = count;
    wake(mutex_, work_posted_);
    run_unclaimed();  // the caller takes the share of any helper that is slow to wake
    wait_until(mutex_, work_finished_, [&] { return unfinished_ == 0; });
}

void ThreadPool::serve() {
    while (!stopping_) {
        wait_until(mutex_, work_posted_, [&] { return unclaimed_ > 0 || stopping_; });
        run_unclaimed();
    }
}

void ThreadPool::run_unclaimed() {
    for (int left = unclaimed_; left > 0; left = unclaimed_) {
        if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
        (*body_)(left - 1);
        if (--unfinished_ == 0) wake(mutex_, work_finished_);
    }
}

}  // namespace striate::neuro
