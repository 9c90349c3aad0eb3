find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy 1.2 REQUIRED)
find_package(Threads REQUIRED)

# Sources with formulas for backend::for_each. nvcc compiles them, if it is there.
set(pointwise_sources
)

striate_add_layer(neuro
    ${pointwise_sources}
    src/backend/cpu/backend.cpp
    src/backend/separable.cpp
    src/core/context.cpp
    src/core/error.cpp
    src/core/grid.cpp
    src/core/taps.cpp
    src/core/thread_pool.cpp
    src/retina/light.cpp
)
target_link_libraries(striate_neuro
    PUBLIC Eigen3::Eigen fmt::fmt
    PRIVATE hwy::hwy Threads::Threads)

# Neither flag changes a result. Without them, sqrt and ?: keep a loop from being vectorised.
set(vector_flags -fno-math-errno -fno-trapping-math)
target_compile_options(striate_neuro PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${vector_flags}>)

include(src/backend/cuda/backend.cmake)
