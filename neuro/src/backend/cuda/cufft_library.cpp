#include "backend/cuda/cufft_library.hpp"

#include <striate/neuro/error.hpp>

#include <dlfcn.h>

namespace striate::neuro::backend::cuda {
namespace {

/// Prefers a copy that is already loaded or on the search path to that of the build's toolkit.
void* open_cufft() {
    const std::string name = fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR);
    for (const std::string& path : {name, STRIATE_CUDA_LIBRARY_DIR "/" + name})
        if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
    fail("a kernel this large needs {}, which could not be loaded; add it to LD_LIBRARY_PATH",
         name);
}

CufftLibrary load_cufft() {
    void* library = open_cufft();
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(dlsym(library, name));
        if (!function) fail("the installed cuFFT has no function {}", name);
    };
    CufftLibrary cufft{};
    find(cufft.create, "cufftCreate");
    find(cufft.destroy, "cufftDestroy");
    find(cufft.set_auto_allocation, "cufftSetAutoAllocation");
    find(cufft.make_plan, "cufftMakePlanMany64");
    find(cufft.set_work_area, "cufftSetWorkArea");
    find(cufft.set_stream, "cufftSetStream");
    find(cufft.forward, "cufftExecR2C");
    find(cufft.inverse, "cufftExecC2R");
    return cufft;
}

}  // namespace

const CufftLibrary& cufft_library() {
    static const CufftLibrary cufft = load_cufft();
    return cufft;
}

}  // namespace striate::neuro::backend::cuda
