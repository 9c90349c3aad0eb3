# The files are written, and the answers worked out, by Pillow, tifffile, h5py, NumPy and SciPy.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(tool dump_input dump_tensors)
    add_executable(${tool} ${tool}.cpp)
    striate_configure(${tool})
    target_link_libraries(${tool} PRIVATE striate::data)
    set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

foreach(topic arrays damage data_sets folders images light mat memory splits weights)
    add_test(NAME "input: ${topic}"
        COMMAND Python3::Interpreter -B -m pytest -q -rs -p no:cacheprovider test_${topic}.py
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties("input: ${topic}" PROPERTIES
        ENVIRONMENT "DUMP_INPUT=$<TARGET_FILE:dump_input>;DUMP_TENSORS=$<TARGET_FILE:dump_tensors>"
        SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped in ")
endforeach()
