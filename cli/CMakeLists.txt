find_package(CLI11 2.4 REQUIRED)

add_executable(striate
    src/console.cpp
    src/data_commands.cpp
    src/main.cpp
    src/model_commands.cpp
    src/simulate_command.cpp
)
striate_configure(striate)
target_compile_definitions(striate PRIVATE STRIATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(striate PRIVATE striate::data CLI11::CLI11)
install(TARGETS striate)
