# SPDX-License-Identifier: MIT
# ROCm 7 and programs that use it. It is only in Debian's experimental suite, so `make test-rocm7`
# makes a system for it first, and the programs here are built and run in that system.
set(root ${KFDKIT_CACHE}/debian-sid)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(folder ${PROJECT_BINARY_DIR}/tests/rocm7)
set(programs "")

# rocm7_program(NAME FLAG...) builds NAME.cpp into `folder`, and appends its path to `programs`.
function(rocm7_program name)
  add_custom_command(OUTPUT ${folder}/${name}
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/in-root ${root}
            g++ -std=c++20 -O2 -Wall -Wextra -Werror -D__HIP_PLATFORM_AMD__
            /mnt${here}/${name}.cpp ${ARGN} -o /mnt${folder}/${name}
    DEPENDS ${name}.cpp hip_memory.h
    COMMENT "Building ${name} for ROCm 7")
  set(programs ${programs} ${folder}/${name} PARENT_SCOPE)
endfunction()

# rocm7_test(NAME COMMAND ... [THUNKS ...] [OPTIONS ...] [MEMORY MIB]) adds a guest test in that system,
# by default with both thunks: `system` is AMD's, which this ROCr has built in. The command can
# reach the source and build folders at their usual paths.
function(rocm7_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "MEMORY" "COMMAND;THUNKS;OPTIONS")
  if(NOT ARG_THUNKS)
    set(ARG_THUNKS ours system)
  endif()
  if(NOT ARG_MEMORY)
    set(ARG_MEMORY 8192)
  endif()
  kfdkit_guest_test(rocm7/${name} LABEL rocm7 TIMEOUT 3600 MEMORY ${ARG_MEMORY} THUNKS ${ARG_THUNKS}
    OPTIONS --root ${root} --share ${PROJECT_SOURCE_DIR} --share ${PROJECT_BINARY_DIR} ${ARG_OPTIONS}
    COMMAND ${ARG_COMMAND})
endfunction()

include(../workloads/Workloads.cmake)
build_workloads(${folder} ROOT ${root} NAMES ${all} virtual_memory FLAGS --offload-arch=gfx90a)
set(workloads vector_add ${shaders} ${races} ${sharing} ${svm} virtual_memory)
set(run_workloads ${here}/../workloads/run-workloads ${folder})
rocm7_test(workloads THUNKS ours OPTIONS --gpu mi210 --gpu mi210
  COMMAND ${run_workloads} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libdtif.so ${workloads})
rocm7_test(workloads THUNKS system OPTIONS --gpu mi210 --gpu mi210
  COMMAND ${run_workloads} built-in ${workloads})

rocm7_test(packet_log OPTIONS --log-packets COMMAND ${here}/../runs/packet_log.sh ${folder})

# What ROCr does differently when it loads libdtif.so.
rocm7_program(idle_runtime)
rocm7_test(dtif THUNKS ours OPTIONS --gpu mi250x --gpu w6800 COMMAND ${here}/dtif.sh ${PROJECT_BINARY_DIR})

# The profiles are a sample of the targets that rocBLAS has kernels for: one with matrix
# instructions, one without, and one with waves of 32.
rocm7_program(gemm_ex -lrocblas -lamdhip64)
foreach(profile mi210 mi50 w6800)
  rocm7_test(gemm_ex/${profile} OPTIONS --gpu ${profile} COMMAND ${folder}/gemm_ex)
endforeach()

rocm7_program(all_reduce -lrccl -lamdhip64)
rocm7_test(all_reduce/2 OPTIONS --gpu mi210 --gpu mi210 COMMAND ${folder}/all_reduce 2)
rocm7_test(all_reduce/4 OPTIONS --gpu mi210 --gpu mi210 --gpu mi210 --gpu mi210
  COMMAND ${folder}/all_reduce 4)
# Each of these cards has two GPUs, and XGMI joins them.
rocm7_test(all_reduce/4-xgmi OPTIONS --gpu mi250x --gpu mi250x COMMAND ${folder}/all_reduce 4)

rocm7_program(random_model -lggml-base)
rocm7_test(llama COMMAND ${here}/llama.sh ${PROJECT_BINARY_DIR})
# hashcat fills as much VRAM as the card has, and VRAM comes out of the guest's RAM.
rocm7_test(hashcat OPTIONS --gpu mi210:vram_mib=2048 COMMAND ${here}/hashcat.sh ${PROJECT_BINARY_DIR})

rocm7_test(monitors THUNKS system COMMAND ${here}/../gpus/monitors.sh ${PROJECT_BINARY_DIR})
rocm7_test(graphics THUNKS system OPTIONS --gpu w6800 --gpu rx580 --gpu mi210
  COMMAND ${here}/../gpus/graphics.sh ${PROJECT_BINARY_DIR})

add_custom_target(rocm7-programs DEPENDS ${programs})
