# The files are written, and the answers worked out, by Pillow, tifffile, h5py and NumPy.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(dump_input dump_input.cpp)
striate_configure(dump_input)
target_link_libraries(dump_input PRIVATE striate::data)
set_target_properties(dump_input PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(topic arrays damage data_sets folders images light memory)
    add_test(NAME "input: ${topic}"
        COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider test_${topic}.py
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties("input: ${topic}" PROPERTIES
        ENVIRONMENT DUMP_INPUT=$<TARGET_FILE:dump_input>
        SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped in ")
endforeach()
