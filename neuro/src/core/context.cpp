#include <striate/neuro/context.hpp>

#include <striate/neuro/error.hpp>

#include <algorithm>
#include <atomic>
#include <exception>

#include "backend/backend.hpp"
#include "core/thread_pool.hpp"

namespace striate::neuro {

std::vector<Device> available_devices() {
    if (backend::cuda_available()) return {Device::cpu, Device::cuda};
    return {Device::cpu};
}

Context::Context(ContextOptions options) : options_(std::move(options)) {
    constexpr int max_threads = 1024;
    if (options_.threads < 0 || options_.threads > max_threads)
        fail("threads must be from 0 (all cores) to {}, got {}", max_threads, options_.threads);
    if (options_.threads == 0) options_.threads = usable_cores();
    if (!options_.run_workers)
        options_.run_workers = [pool = std::make_shared<ThreadPool>(options_.threads)](
                                   int count, const auto& body) { pool->run(count, body); };
    backend_ = device() == Device::cuda ? backend::make_cuda_backend(*this)
                                        : backend::make_cpu_backend(*this);
}

Context::~Context() = default;

std::shared_ptr<void> Context::allocate_bytes(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    return options_.allocate ? options_.allocate(bytes) : backend_->allocate(bytes);
}

Buffer<float> Context::allocate_staging(Index count) {
    return {backend_->allocate_staging(bytes_of<float>(count)), count};
}

void Context::copy_bytes(const void* from, void* to, std::size_t bytes) {
    if (bytes > 0 && from != to) backend_->copy(from, to, bytes);
}

void Context::synchronize() {
    backend_->synchronize();
}

void Context::run_tasks(Index tasks, const std::function<void(Index, int)>& body) {
    const auto workers = static_cast<int>(std::min<Index>(tasks, threads()));
    if (workers <= 1) {
        for (Index task = 0; task < tasks; ++task) body(task, 0);
        return;
    }
    std::atomic<Index> next = 0;
    std::atomic_flag failed;
    std::exception_ptr failure;
    const auto work = [&](int worker) {
        try {
            for (Index task = next++; task < tasks; task = next++) body(task, worker);
        } catch (...) {
            next = tasks;
            if (!failed.test_and_set()) failure = std::current_exception();
        }
    };
    options_.run_workers(workers, std::cref(work));
    if (failure) std::rethrow_exception(failure);
}

}  // namespace striate::neuro
