# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
find_program(GPU_CLANG NAMES clang-15 clang-17 clang REQUIRED)

# Without a suffix, a target's code runs with XNACK on or off. code.cpp embeds these files.
foreach(target IN LISTS KFDKIT_TARGETS)
  add_custom_command(OUTPUT ${target}.hsaco
    COMMAND ${GPU_CLANG} -target amdgcn-amd-amdhsa -mcpu=${target} -mcode-object-version=4 -nogpulib
            -cl-std=CL2.0 -cl-no-stdinc -O2 ${KFDKIT_WARNINGS} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl
            -o ${target}.hsaco
    DEPENDS kernels.cl relay.cl)
  list(APPEND code_objects ${CMAKE_CURRENT_BINARY_DIR}/${target}.hsaco)
  string(APPEND each_target "X(${target}) ")
endforeach()
file(CONFIGURE OUTPUT code_targets.h CONTENT "#define FOR_EACH_TARGET(X) ${each_target}\n")
set_source_files_properties(code.cpp PROPERTIES
  OBJECT_DEPENDS "${code_objects}"
  COMPILE_DEFINITIONS "CODE_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")

add_library(kfdtest_support STATIC aql_queue.cpp code.cpp kfd.cpp queue.cpp svm.cpp ${code_objects})
target_include_directories(kfdtest_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kfdtest_support PUBLIC hsakmt fmt::fmt Threads::Threads)
