// Dense two-dimensional real transforms in single precision, which spoil their source as cuFFT may.

#include <cufft.h>

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "backend/cuda/cufft_library.hpp"
#include "device.hpp"

namespace {

using Complex = std::complex<float>;

struct Plan {
    cufftType type = CUFFT_R2C;
    long long height = 0;
    long long width = 0;
    long long batch = 0;
    void* work_area = nullptr;
    cudaStream_t stream = nullptr;
};

std::vector<Plan> plans;

void transform_columns(Eigen::FFT<float>& fft, const Plan& plan, Complex* plane) {
    const long long bins = plan.width / 2 + 1;
    std::vector<Complex> column(plan.height);
    std::vector<Complex> result;
    for (long long x = 0; x < bins; ++x) {
        for (long long y = 0; y < plan.height; ++y) column[y] = plane[y * bins + x];
        plan.type == CUFFT_R2C ? fft.fwd(result, column) : fft.inv(result, column);
        for (long long y = 0; y < plan.height; ++y) plane[y * bins + x] = result[y];
    }
}

void transform(const Plan& plan, float* pixels, Complex* spectrum) {
    Eigen::FFT<float> fft;
    fft.SetFlag(Eigen::FFT<float>::HalfSpectrum);
    fft.SetFlag(Eigen::FFT<float>::Unscaled);
    const long long bins = plan.width / 2 + 1;
    for (long long plane = 0; plane < plan.batch; ++plane) {
        Complex* start = spectrum;
        if (plan.type == CUFFT_C2R) transform_columns(fft, plan, start);
        for (long long y = 0; y < plan.height; ++y, pixels += plan.width, spectrum += bins) {
            if (plan.type == CUFFT_R2C) {
                fft.fwd(spectrum, pixels, plan.width);
                std::fill_n(pixels, plan.width, NAN);
            } else {
                fft.inv(pixels, spectrum, plan.width);
                std::fill_n(spectrum, bins, NAN);
            }
        }
        if (plan.type == CUFFT_R2C) transform_columns(fft, plan, start);
    }
}

cufftResult execute(const Plan& plan, cufftType type, float* pixels, float2* spectrum) {
    if (plan.type != type || !plan.work_area) return CUFFT_INVALID_VALUE;
    const auto work = [=] { transform(plan, pixels, reinterpret_cast<Complex*>(spectrum)); };
    const cudaError_t status = striate::emulation::enqueue(plan.stream, work);
    return status == cudaSuccess ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

}  // namespace

cufftResult cufftCreate(cufftHandle* plan) {
    *plan = static_cast<int>(plans.size());
    plans.emplace_back();
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
    plans.at(plan) = {};
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle /*plan*/, int automatic) {
    return automatic ? CUFFT_INVALID_VALUE : CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* lengths,
                                long long* input_layout, long long /*input_stride*/,
                                long long /*input_distance*/, long long* output_layout,
                                long long /*output_stride*/, long long /*output_distance*/,
                                cufftType type, long long batch, std::size_t* work_bytes) {
    if (rank != 2 || input_layout || output_layout || batch < 1) return CUFFT_INVALID_VALUE;
    plans.at(plan) = {.type = type, .height = lengths[0], .width = lengths[1], .batch = batch};
    *work_bytes = 0;
    return striate::emulation::drain() == cudaSuccess ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* work_area) {
    plans.at(plan).work_area = work_area;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
    plans.at(plan).stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftExecR2C(cufftHandle plan, float* pixels, float2* spectrum) {
    return execute(plans.at(plan), CUFFT_R2C, pixels, spectrum);
}

cufftResult cufftExecC2R(cufftHandle plan, float2* spectrum, float* pixels) {
    return execute(plans.at(plan), CUFFT_C2R, pixels, spectrum);
}

namespace striate::neuro::backend::cuda {

const CufftLibrary& cufft_library() {
    static const CufftLibrary cufft{cufftCreate,         cufftDestroy,     cufftSetAutoAllocation,
                                    cufftMakePlanMany64, cufftSetWorkArea, cufftSetStream,
                                    cufftExecR2C,        cufftExecC2R};
    return cufft;
}

}  // namespace striate::neuro::backend::cuda
