#pragma once

#include <striate/neuro/grid.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace striate::neuro {

namespace backend {
class Backend;
}

enum class Device { cpu, cuda };

/// The CPU, and CUDA if this build has it and a GPU answers.
std::vector<Device> available_devices();

enum class Precision {
    exact,  ///< A filter's error against float64 is at most 1e-6·‖K‖₁·max|input|.
    fast,   ///< Half-precision products where they pay. Relative error under 2e-3.
};

/// An array in a device's memory. Copies share it.
template <class T>
class Buffer {
public:
    Buffer() = default;
    Buffer(std::shared_ptr<void> memory, Index size) : memory_(std::move(memory)), size_(size) {}

    [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
    [[nodiscard]] Index size() const { return size_; }
    [[nodiscard]] const std::shared_ptr<void>& memory() const { return memory_; }

private:
    std::shared_ptr<void> memory_;
    Index size_ = 0;
};

/// What a host application may supply, so that Striate shares its stream, memory and threads.
struct ContextOptions {
    Device device = Device::cpu;
    int threads = 0;         ///< 0 takes every core that the process may use.
    void* stream = nullptr;  ///< A cudaStream_t. Null is the default stream.
    /// Memory on `device`, aligned to 64 bytes.
    std::function<std::shared_ptr<void>(std::size_t bytes)> allocate = {};
    /// Calls body(0) … body(count − 1), concurrently if it can, and returns when all have ended.
    std::function<void(int count, const std::function<void(int)>& body)> run_workers = {};
};

/// Where work runs: a device with its stream, its allocator and a parallel loop. One thread uses a
/// context at a time, and it outlives what was prepared on it. On CUDA, work is only enqueued.
class Context {
public:
    explicit Context(ContextOptions options = {});
    explicit Context(Device device) : Context(ContextOptions{.device = device}) {}
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    [[nodiscard]] Device device() const { return options_.device; }
    [[nodiscard]] int threads() const { return options_.threads; }
    [[nodiscard]] void* stream() const { return options_.stream; }
    /// Later work goes to this stream, as when a CUDA graph is being captured.
    void set_stream(void* stream) { options_.stream = stream; }

    template <class T>
    Buffer<T> allocate(Index count) {
        return {allocate_bytes(bytes_of<T>(count)), count};
    }
    /// Host memory that the device copies from and to at full speed.
    Buffer<float> allocate_staging(Index count);

    template <class T>
    Buffer<T> upload(const std::vector<T>& values) {
        auto buffer = allocate<T>(std::ssize(values));
        copy(values.data(), buffer.data(), buffer.size());
        synchronize();
        return buffer;
    }
    template <class T>
    std::vector<T> download(const T* values, Index count) {
        std::vector<T> result(static_cast<std::size_t>(count));
        copy(values, result.data(), count);
        synchronize();
        return result;
    }

    /// Either side may be on the host or on the device.
    template <class T>
    void copy(const T* from, T* to, Index count) {
        copy_bytes(from, to, bytes_of<T>(count));
    }
    void synchronize();

    /// Calls body(task, worker) for each task in [0, tasks). Calls that overlap have different
    /// workers in [0, threads()). The first exception is rethrown here.
    template <class Body>
    void parallel_for(Index tasks, const Body& body) {
        run_tasks(tasks, std::cref(body));  // std::function holds a reference without allocating
    }

    [[nodiscard]] backend::Backend& backend() const { return *backend_; }

private:
    template <class T>
    static std::size_t bytes_of(Index count) {
        return static_cast<std::size_t>(count) * sizeof(T);
    }
    std::shared_ptr<void> allocate_bytes(std::size_t bytes);
    void copy_bytes(const void* from, void* to, std::size_t bytes);
    void run_tasks(Index tasks, const std::function<void(Index, int)>& body);

    ContextOptions options_;
    std::unique_ptr<backend::Backend> backend_;
};

}  // namespace striate::neuro
