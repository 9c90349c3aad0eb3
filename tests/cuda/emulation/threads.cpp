// A block's threads, as fibers. Each runs as far ahead of the others as its barriers let it, and
// every other block takes them in reverse, so that a missing barrier gives a wrong answer.

#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <span>

#include "device.hpp"

namespace striate::neuro::backend::cuda {
float4 dynamic_shared_memory[emulation::most_shared_bytes / sizeof(float4)];
}

namespace striate::emulation {
namespace {

constexpr unsigned warp_size = 32;

/// Where a thread has stopped.
struct Stop {
    enum class Kind { end, block, warp } kind = Kind::end;
    void (*operation)(const WarpOperands&) = nullptr;

    bool operator==(const Stop&) const = default;
};

// swapcontext() makes a system call, so after the first entry the compiler's own jumps are used.
using Position = std::array<void*, 5>;

[[gnu::noinline]] void jump(Position& to) {
    __builtin_longjmp(to.data(), 1);
}

[[gnu::noinline]] void switch_between(Position& from, Position& to) {
    if (__builtin_setjmp(from.data()) == 0) jump(to);
}

struct Fiber {
    static constexpr std::size_t stack_bytes = 256 << 10;

    std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
    Position position{};
    Stop stop;
    void* operand = nullptr;
};

Position scheduler;
Fiber* current = nullptr;
const std::function<void()>* kernel_body = nullptr;

void suspend(Stop stop, void* operand = nullptr) {
    current->stop = stop;
    current->operand = operand;
    switch_between(current->position, scheduler);
}

void fiber_main() {
    while (true) {
        suspend({});
        (*kernel_body)();
    }
}

[[gnu::noinline]] void start(Fiber& fiber) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {fiber.stack.get(), 0, Fiber::stack_bytes};
    context.uc_link = nullptr;
    makecontext(&context, fiber_main, 0);
    current = &fiber;
    if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

Fiber& fiber_of(unsigned thread) {
    static std::deque<Fiber> fibers;
    while (fibers.size() <= thread) start(fibers.emplace_back());
    return fibers[thread];
}

unsigned in_turn(unsigned turn, unsigned count) {
    return blockIdx.x % 2 == 0 ? turn : count - 1 - turn;
}

/// Runs a warp up to the block's next barrier, or to its end.
Stop run_warp(unsigned warp) {
    while (true) {
        WarpOperands operands;
        Stop stop;
        for (unsigned turn = 0; turn < warp_size; ++turn) {
            const unsigned lane = in_turn(turn, warp_size);
            threadIdx.x = warp * warp_size + lane;
            current = &fiber_of(threadIdx.x);
            switch_between(scheduler, current->position);
            if (turn > 0 && current->stop != stop) violation("a warp diverged at a barrier");
            stop = current->stop;
            operands[lane] = current->operand;
        }
        if (stop.kind != Stop::Kind::warp) return stop;
        stop.operation(operands);
    }
}

void run_block(unsigned warps) {
    Stop stop;
    do {
        for (unsigned turn = 0; turn < warps; ++turn) {
            const Stop next = run_warp(in_turn(turn, warps));
            if (turn > 0 && next != stop) violation("a block diverged at a barrier");
            stop = next;
        }
    } while (stop.kind != Stop::Kind::end);
}

}  // namespace

void violation(const char* message) {
    std::fprintf(stderr, "emulated GPU: %s\n", message);
    std::abort();
}

void join_warp(void* operand, void (*operation)(const WarpOperands&)) {
    suspend({Stop::Kind::warp, operation}, operand);
}

void join_block() {
    suspend({Stop::Kind::block});
}

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& body) {
    constexpr std::byte not_a_number{0xff};
    const auto shared =
        std::as_writable_bytes(std::span(neuro::backend::cuda::dynamic_shared_memory));
    const auto beyond = shared.subspan(config.dynamicSmemBytes);
    kernel_body = &body;
    std::ranges::fill(beyond, not_a_number);
    for (blockIdx.x = 0; blockIdx.x < config.gridDim.x; ++blockIdx.x) {
        std::ranges::fill(shared.first(config.dynamicSmemBytes), not_a_number);
        run_block(config.blockDim.x / warp_size);
    }
    if (std::ranges::count(beyond, not_a_number) != std::ssize(beyond))
        violation("a kernel wrote past its shared memory");
}

}  // namespace striate::emulation
