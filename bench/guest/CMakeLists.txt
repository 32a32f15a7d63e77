# SPDX-License-Identifier: MIT
# Needs bench/isa for its kernels, and tests/workloads and tests/fast_guest for their programs.
if(NOT HIPCC)
  return()
endif()

set(compute ${CMAKE_CURRENT_BINARY_DIR}/compute)
add_custom_command(OUTPUT ${compute}
  COMMAND ${HIPCC} -std=c++17 ${KFDKIT_WARNINGS} --offload-arch=gfx90a
          ${CMAKE_CURRENT_SOURCE_DIR}/compute.hip -o ${compute}
  DEPENDS compute.hip ${PROJECT_SOURCE_DIR}/tests/workloads/check.h
  COMMENT "Building HIP program compute")

kfdkit_bench_program(bench-guest guest.cpp ${compute})
add_dependencies(bench-guest bench-isa)
target_compile_definitions(bench-guest PRIVATE
  KFDCTL="${KFDKIT_KFDCTL}"
  COMPUTE="${compute}"
  CODE_OBJECT="${PROJECT_BINARY_DIR}/parts/bench/isa/gfx90a.hsaco"
  HAND_OVER="${PROJECT_BINARY_DIR}/tests/hand_over"
  VECTOR_ADD="${PROJECT_BINARY_DIR}/tests/workloads/vector_add")
target_link_libraries(bench-guest PRIVATE isa_rig)
kfdkit_bench(guest COMMAND $<TARGET_FILE:bench-guest>)
