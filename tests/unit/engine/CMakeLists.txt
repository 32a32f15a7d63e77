# SPDX-License-Identifier: MIT
kfdkit_unit_test(engine-test
  SOURCES rig.cpp aql_format_test.cpp code_ranges_test.cpp gpu_clock_test.cpp
          monitor_test.cpp occupancy_test.cpp packets_test.cpp preemption_test.cpp sandbox_test.cpp
          schedule_test.cpp
  LIBRARIES engine_process isa_toolchain)
kfdkit_unity(engine-test)

# preemption_test.cpp compiles its kernel when it runs, for the target of each profile.
find_program(GPU_CLANG NAMES clang-15 clang-17 clang REQUIRED)
string(JOIN " " compile_relay ${GPU_CLANG} -target amdgcn-amd-amdhsa -mcode-object-version=4
  -nogpulib -cl-std=CL2.0 -cl-no-stdinc -O2 ${PROJECT_SOURCE_DIR}/tests/kfdtest/support/relay.cl)
target_compile_definitions(engine-test PRIVATE
  COMPILE_RELAY="${compile_relay}" RELAY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
