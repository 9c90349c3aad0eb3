#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace striate::neuro {

/// The cores that this process may run on, which a scheduler or `taskset` may have limited.
int usable_cores();

/// A context's default workers. The calling thread is one of them.
class ThreadPool {
public:
    explicit ThreadPool(int threads) : threads_(threads) {}
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    /// As ContextOptions::run_workers. `body` must not throw.
    void run(int count, const std::function<void(int)>& body);

private:
    void serve();
    void run_unclaimed();

    int threads_;
    const std::function<void(int)>* body_ = nullptr;
    std::atomic<int> unclaimed_ = 0;
    std::atomic<int> unfinished_ = 0;
    std::atomic<bool> stopping_ = false;
    std::mutex mutex_;
    std::condition_variable work_posted_;
    std::condition_variable work_finished_;
    std::vector<std::jthread> helpers_;
};

}  // namespace striate::neuro
