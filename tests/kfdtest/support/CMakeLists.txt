# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
find_program(GPU_CLANG NAMES clang-15 clang-17 clang REQUIRED)

# Without a suffix, a target's code runs with XNACK on or off. code.cpp embeds these files.
foreach(target gfx900 gfx906 gfx90a gfx90c gfx1030)
  add_custom_command(OUTPUT ${target}.hsaco
    COMMAND ${GPU_CLANG} -target amdgcn-amd-amdhsa -mcpu=${target} -mcode-object-version=4 -nogpulib
            -cl-std=CL2.0 -cl-no-stdinc -O2 ${KFDKIT_WARNINGS} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl
            -o ${target}.hsaco
    DEPENDS kernels.cl)
  list(APPEND code_objects ${CMAKE_CURRENT_BINARY_DIR}/${target}.hsaco)
endforeach()
set_source_files_properties(code.cpp PROPERTIES
  OBJECT_DEPENDS "${code_objects}"
  COMPILE_DEFINITIONS "CODE_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")

add_library(kfdtest_support STATIC aql_queue.cpp code.cpp kfd.cpp queue.cpp svm.cpp ${code_objects})
target_link_libraries(kfdtest_support PUBLIC hsakmt fmt::fmt Threads::Threads)
