#include "backend/cuda/plane_fft.hpp"

#include <striate/neuro/error.hpp>

#include <array>

#include "backend/backend.hpp"
#include "backend/cuda/runtime.hpp"

namespace striate::neuro::backend::cuda {
namespace {

void check_cufft(cufftResult result, const char* action) {
    if (result == CUFFT_ALLOC_FAILED) fail("cuFFT could not {}: out of memory", action);
    if (result != CUFFT_SUCCESS)
        fail("cuFFT could not {}: error {}", action, static_cast<int>(result));
}

/// Even, with no prime factor above 5.
Index fast_length(Index at_least) {
    Index length = at_least + at_least % 2;
    while (!is_fast_length(length)) length += 2;
    return length;
}

}  // namespace

Size fast_fft_size(Size size) {
    return {fast_length(size.height), fast_length(size.width)};
}

PlaneFft::Handle::Handle() {
    check_cufft(cufft.create(&plan), "start");
}

PlaneFft::PlaneFft(Context& context, Kind kind, Size size, Index planes)
    : context_(context), kind_(kind) {
    const auto& [cufft, plan] = handle_;
    std::array<long long, 2> lengths{size.height, size.width};
    std::size_t work_bytes = 0;
    check_cufft(cufft.set_auto_allocation(plan, 0), "give up its work area");
    check_cufft(
        cufft.make_plan(plan, 2, lengths.data(), nullptr, 1, 0, nullptr, 1, 0,
                        kind == Kind::to_spectrum ? CUFFT_R2C : CUFFT_C2R, planes, &work_bytes),
        "plan a transform");
    work_area_ = context.allocate<std::byte>(static_cast<Index>(work_bytes) + 1);  // never null
    check_cufft(cufft.set_work_area(plan, work_area_.data()), "take its work area");
}

void PlaneFft::run(float* pixels, float2* spectrum) const {
    const auto& [cufft, plan] = handle_;
    check_cufft(cufft.set_stream(plan, stream_of(context_)), "use the stream");
    check_cufft(kind_ == Kind::to_spectrum ? cufft.forward(plan, pixels, spectrum)
                                           : cufft.inverse(plan, spectrum, pixels),
                "run a transform");
}

}  // namespace striate::neuro::backend::cuda
