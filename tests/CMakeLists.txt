find_package(Catch2 3 REQUIRED)
include(Catch)

# A Catch2 program. Each test case is a CTest test, and one that skips is shown as skipped.
function(striate_add_tests name layer)
    add_executable(${name} ${ARGN})
    striate_configure(${name})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE ${layer} Catch2::Catch2WithMain)
    catch_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

add_subdirectory(neuro)
add_subdirectory(cuda)
if(STRIATE_WITH_DATA)
    add_subdirectory(input)
    add_subdirectory(data)
    add_subdirectory(cli)
endif()
