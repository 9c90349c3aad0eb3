find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(HighFive 3 REQUIRED)

striate_add_layer(data
    src/hdf5_lock.cpp
)
target_link_libraries(striate_data
    PUBLIC striate::neuro
    PRIVATE HighFive::HighFive hdf5::hdf5_hl)

include(src/input/input.cmake)
