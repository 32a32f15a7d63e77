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

# The native peers, once for each host path of the shader core, with that path's instructions.
function(add_native_peers path)
  add_library(bench_native_${path} OBJECT EXCLUDE_FROM_ALL native.cpp)
  target_compile_definitions(bench_native_${path} PRIVATE KFDKIT_PATH=${path})
  target_compile_options(bench_native_${path} PRIVATE
    -O3 -fopenmp-simd -ffp-contract=fast -fno-math-errno -fno-trapping-math ${ARGN})
  target_link_libraries(bench-isa PRIVATE bench_native_${path})
endfunction()

set(avx2 -mavx2 -mfma -mbmi -mbmi2)
add_native_peers(portable)
add_native_peers(avx2 ${avx2})
add_native_peers(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)

kfdkit_bench(isa COMMAND $<TARGET_FILE:bench-isa>)
