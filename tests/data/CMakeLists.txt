find_package(HighFive 3 REQUIRED)

striate_add_tests(data_tests striate::data model_file.cpp simulation.cpp voneblock.cpp)
target_link_libraries(data_tests PRIVATE HighFive::HighFive)
