#pragma once

#include <striate/neuro/context.hpp>

#include "backend/cuda/cufft_library.hpp"

namespace striate::neuro::backend::cuda {

/// The smallest size that holds `size` and that cuFFT transforms quickly.
Size fast_fft_size(Size size);

/// Unnormalised transforms of a fixed number of real planes, with cuFFT.
class PlaneFft {
public:
    enum class Kind { to_spectrum, to_pixels };

    PlaneFft(Context& context, Kind kind, Size size, Index planes);

    static Size spectrum_size(Size size) { return {size.height, size.width / 2 + 1}; }

    /// Transforms one array into the other, as the kind says. The source may be overwritten.
    void run(float* pixels, float2* spectrum) const;

private:
    class Handle {
    public:
        Handle();
        Handle(const Handle&) = delete;
        Handle& operator=(const Handle&) = delete;
        ~Handle() { cufft.destroy(plan); }

        const CufftLibrary& cufft = cufft_library();
        cufftHandle plan = 0;
    };

    Context& context_;
    Kind kind_;
    Buffer<std::byte> work_area_;
    Handle handle_;
};

}  // namespace striate::neuro::backend::cuda
