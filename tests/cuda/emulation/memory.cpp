// Device memory and pinned memory. Both start out as NaNs.

#include <sys/mman.h>

#include <cstring>
#include <map>

#include "device.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes)
#endif

namespace striate::emulation {
namespace {

/// Hands out the first gap that fits in one range of addresses.
class Arena {
public:
    explicit Arena(int protection)
        : base_(static_cast<char*>(mmap(nullptr, capacity, protection,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
        if (base_ == MAP_FAILED) violation("no room for its memory");
    }

    cudaError_t allocate(void** memory, std::size_t bytes) {
        if (const cudaError_t status = drain()) return status;
        if (bytes > capacity) return cudaErrorMemoryAllocation;
        std::size_t start = gap;
        for (const auto& [offset, size] : blocks_) {
            if (start + bytes + gap <= offset) break;
            start = (offset + size + 2 * gap - 1) / gap * gap;
        }
        if (start + bytes + gap > capacity) return cudaErrorMemoryAllocation;
        blocks_[start] = bytes;

        char* block = base_ + start;
        *memory = block;
        ASAN_POISON_MEMORY_REGION(block - gap, bytes + 2 * gap);
        ASAN_UNPOISON_MEMORY_REGION(block, bytes);
        enqueue(nullptr, [=] { std::memset(block, 0xff, bytes); });
        return drain();
    }

    cudaError_t release(void* memory) {
        if (!memory) return cudaSuccess;
        if (const cudaError_t status = drain()) return status;
        const auto block = blocks_.find(static_cast<char*>(memory) - base_);
        if (block == blocks_.end()) violation("memory was freed that it does not own");
        ASAN_POISON_MEMORY_REGION(memory, block->second);
        blocks_.erase(block);
        return cudaSuccess;
    }

    [[nodiscard]] bool holds(const void* address) const {
        return address >= base_ && address < base_ + capacity;
    }

    void protect(int protection) const {
        if (blocks_.empty()) return;
        const auto [offset, size] = *blocks_.rbegin();
        mprotect(base_, offset + size, protection);
    }

private:
    static constexpr std::size_t capacity = std::size_t{4} << 30;
    static constexpr std::size_t gap = 1024;

    char* base_;
    std::map<std::size_t, std::size_t> blocks_;  // sizes by offset
};

Arena& device_memory() {
    static Arena arena(PROT_NONE);
    return arena;
}

Arena& pinned_memory() {
    static Arena arena(PROT_READ | PROT_WRITE);
    return arena;
}

bool is_pageable(const void* address) {
    return !device_memory().holds(address) && !pinned_memory().holds(address);
}

}  // namespace

void open_device_memory(bool open) {
    device_memory().protect(open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

}  // namespace striate::emulation

using namespace striate::emulation;

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    return device_memory().allocate(memory, bytes);
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    return pinned_memory().allocate(memory, bytes);
}

cudaError_t cudaFree(void* memory) {
    return device_memory().release(memory);
}

cudaError_t cudaFreeHost(void* memory) {
    return pinned_memory().release(memory);
}

// CUDA is done with pageable memory when the call returns. A copy with none is only enqueued.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
    const cudaError_t status = enqueue(stream, [=] { std::memcpy(to, from, bytes); });
    return status == cudaSuccess && (is_pageable(from) || is_pageable(to)) ? drain() : status;
}
