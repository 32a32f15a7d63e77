# SPDX-License-Identifier: MIT
# Needs tests/unit/isa, for the rig and the compiler's flags.
foreach(target gfx90a gfx1030)
  add_custom_command(OUTPUT ${target}.hsaco
    COMMAND ${GPU_CLANG} ${KFDKIT_HIP_FLAGS} -O3 --offload-arch=${target}
            ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hip -o ${target}.hsaco
    DEPENDS kernels.hip algorithms.h ${PROJECT_SOURCE_DIR}/tests/unit/isa/device.h)
  list(APPEND code_objects ${CMAKE_CURRENT_BINARY_DIR}/${target}.hsaco)
endforeach()

kfdkit_bench_program(bench-isa kernels.cpp ${code_objects})
target_compile_definitions(bench-isa PRIVATE CODE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(bench-isa PRIVATE isa_rig)
kfdkit_bench(isa COMMAND $<TARGET_FILE:bench-isa>)
