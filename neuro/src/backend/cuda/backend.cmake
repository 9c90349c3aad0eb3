if(NOT STRIATE_WITH_CUDA)
    target_sources(striate_neuro PRIVATE src/backend/cuda/absent.cpp)
    return()
endif()
