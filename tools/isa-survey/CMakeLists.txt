# SPDX-License-Identifier: MIT
find_package(CLI11 REQUIRED)
pkg_check_modules(CODE_OBJECTS REQUIRED IMPORTED_TARGET libelf libzstd zlib)

# Finds and reads GPU code in files. The tests of the shader core load their kernels with it.
add_library(isa_code_objects STATIC bundle.cpp code_object.cpp)
target_link_libraries(isa_code_objects PUBLIC PkgConfig::CODE_OBJECTS)

add_executable(isa-survey instruction_list.cpp main.cpp survey.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS "${KFDKIT_QUICK_BUILD}")  # For CLI11.
target_link_libraries(isa-survey PRIVATE isa_code_objects engine_isa CLI11::CLI11)
set_target_properties(isa-survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
