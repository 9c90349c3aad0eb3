find_package(HighFive 3 REQUIRED)

striate_add_tests(data_tests striate::data model_file.cpp simulation.cpp voneblock.cpp)
target_link_libraries(data_tests PRIVATE HighFive::HighFive)

striate_add_tests(weights_tests striate::data weights.cpp)
target_compile_definitions(weights_tests
    PRIVATE STRIATE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/input/fixtures")
