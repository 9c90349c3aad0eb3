// The device's properties, and its streams and graphs. One host thread may use it at a time.

#include <climits>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "device.hpp"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
struct CUstream_st {};
struct CUgraph_st {
    std::vector<std::function<void()>> work;
};
// NOLINTEND(readability-identifier-naming)

namespace striate::emulation {
namespace {

// The backend sizes its batches by these. Tiny ones let small tests cross the seams between them.
constexpr int cache_bytes = 1 << 20;
constexpr std::size_t declared_memory_bytes = 128 << 20;

struct Capture {
    cudaStream_t stream;
    CUgraph_st graph;
};

std::vector<std::function<void()>> pending;  // of all streams, in order
std::optional<Capture> capture;
std::map<Kernel, std::size_t> allowed_shared_bytes;

}  // namespace

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
    if (capture && stream != capture->stream) return cudaErrorStreamCaptureUnsupported;
    (capture ? capture->graph.work : pending).push_back(std::move(work));
    return cudaSuccess;
}

cudaError_t drain() {
    if (capture) return cudaErrorStreamCaptureUnsupported;
    if (pending.empty()) return cudaSuccess;
    open_device_memory(true);
    for (const auto& work : std::exchange(pending, {})) work();
    open_device_memory(false);
    return cudaSuccess;
}

cudaError_t allow_shared_bytes(Kernel kernel, int bytes) {
    if (std::cmp_greater(bytes, most_shared_bytes)) return cudaErrorInvalidValue;
    allowed_shared_bytes[kernel] = bytes;
    return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t& config, Kernel kernel, std::function<void()> body) {
    const unsigned blocks = config.gridDim.x;
    const unsigned threads = config.blockDim.x;
    if (blocks == 0 || blocks > INT_MAX || threads == 0 || threads > 1024 || threads % 32 != 0)
        return cudaErrorInvalidConfiguration;
    if (config.dynamicSmemBytes > allowed_shared_bytes.try_emplace(kernel, 48 << 10).first->second)
        return cudaErrorInvalidValue;
    return enqueue(config.stream, [config, body = std::move(body)] { run_grid(config, body); });
}

}  // namespace striate::emulation

using namespace striate::emulation;

cudaError_t cudaDriverGetVersion(int* version) {
    *version = 13000;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
    constexpr std::array<int, 4> values{9, 0, most_shared_bytes, cache_bytes};
    *value = values.at(attribute);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* available, std::size_t* total) {
    *available = *total = declared_memory_bytes;
    return cudaSuccess;
}

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error) {
    constexpr std::array messages{"no error", "invalid argument", "out of memory",
                                  "invalid configuration argument",
                                  "operation not permitted when stream is capturing"};
    return messages.at(error);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    *stream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
    return drain();
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
    if (capture || !stream) return cudaErrorStreamCaptureUnsupported;
    capture = Capture{stream, {}};
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    if (!capture || capture->stream != stream) return cudaErrorInvalidValue;
    *graph = new CUgraph_st(std::move(capture->graph));
    capture.reset();
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph) {
    *executable = new CUgraph_st(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return enqueue(stream, [graph = *executable] {
        for (const auto& work : graph.work) work();
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return cudaGraphDestroy(executable);
}
