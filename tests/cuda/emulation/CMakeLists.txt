# neuro's tests, linked once more with what nvcc would compile built as C++ against include/. The
# linker finds those objects first, so it takes only the rest from the static library.

get_target_property(neuro_directory striate_neuro SOURCE_DIR)
get_property(backend_sources TARGET striate_neuro PROPERTY STRIATE_CUDA_SOURCES)
get_property(pointwise_sources TARGET striate_neuro PROPERTY STRIATE_POINTWISE_SOURCES)
list(TRANSFORM backend_sources PREPEND ${neuro_directory}/)
list(TRANSFORM pointwise_sources PREPEND ${neuro_directory}/)

set(kernel_sources ${backend_sources})
list(FILTER kernel_sources INCLUDE REGEX "\\.cu$")
set_source_files_properties(${kernel_sources} ${pointwise_sources} PROPERTIES
    LANGUAGE CXX
    COMPILE_DEFINITIONS "__CUDACC__;EIGEN_NO_CUDA"
    COMPILE_OPTIONS "-include;cuda_runtime.h;-Wno-unknown-pragmas;-fno-strict-aliasing")
# Sanitisers cannot follow the jumps between stacks, but can check the kernels that run on them.
set_source_files_properties(threads.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_executable(emulated_cuda_tests
    $<TARGET_OBJECTS:neuro_tests> ../runtime.cpp
    ${backend_sources} ${pointwise_sources}
    cufft.cpp memory.cpp mma.cpp runtime.cpp threads.cpp)
striate_configure(emulated_cuda_tests)
target_compile_options(emulated_cuda_tests PRIVATE $<TARGET_PROPERTY:striate_neuro,COMPILE_OPTIONS>)
target_include_directories(emulated_cuda_tests PRIVATE
    include ${neuro_directory}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(emulated_cuda_tests PRIVATE striate::neuro Catch2::Catch2WithMain)
add_test(NAME emulated_cuda_tests COMMAND emulated_cuda_tests)
