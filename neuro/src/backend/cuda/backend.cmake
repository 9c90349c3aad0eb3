if(NOT STRIATE_WITH_CUDA)
    target_sources(striate_neuro PRIVATE src/backend/cuda/absent.cpp)
    return()
endif()

target_sources(striate_neuro PRIVATE src/backend/cuda/absent.cpp src/backend/cuda/runtime.cpp)
if(pointwise_sources)
    set_source_files_properties(${pointwise_sources} PROPERTIES LANGUAGE CUDA)
endif()

list(JOIN vector_flags "," host_flags)
target_compile_options(striate_neuro PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -Xcompiler=-O3,${host_flags}>)
# Eigen is for the host only.
target_compile_definitions(striate_neuro PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:EIGEN_NO_CUDA>)
set_target_properties(striate_neuro PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
# The static runtime opens the driver on first use, so a program starts where there is none.
target_link_libraries(striate_neuro PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
