# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
find_program(GPU_CLANG clang-15 REQUIRED)
find_program(LLVM_MC llvm-mc-15 REQUIRED)
find_path(DEVICE_LIBS ocml.bc PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode REQUIRED)

# Turns a HIP source into a bare code object. bench/isa uses it too.
set(KFDKIT_HIP_FLAGS -x hip -std=c++17 -O2 --cuda-device-only --no-gpu-bundle-output -nogpuinc
  --hip-device-lib-path=${DEVICE_LIBS} -I${CMAKE_CURRENT_SOURCE_DIR})
set(KFDKIT_HIP_FLAGS ${KFDKIT_HIP_FLAGS} PARENT_SCOPE)
list(JOIN KFDKIT_HIP_FLAGS " " hip_flags)
set(v5_flags "-mcode-object-version=5 -B/usr/lib/llvm-16/bin")  # lld 15 refuses that version.

add_library(isa_rig STATIC code_object.cpp gpu.cpp)
target_compile_options(isa_rig PRIVATE -O0)
target_link_libraries(isa_rig PUBLIC engine engine_isa fmt::fmt)

add_executable(isa-survey survey.cpp)
target_compile_options(isa-survey PRIVATE -O0)
target_link_libraries(isa-survey PRIVATE isa_rig)
set_target_properties(isa-survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

kfdkit_unit_test(isa-test
  SOURCES compiled_test.cpp decoder_test.cpp instruction_test.cpp wave_test.cpp random_kernel.cpp toolchain.cpp
  LIBRARIES isa_rig ${CMAKE_DL_LIBS})
set_target_properties(isa_rig isa-test PROPERTIES UNITY_BUILD ON
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
target_compile_definitions(isa-test PRIVATE
  CLANG="${GPU_CLANG}" LLVM_MC="${LLVM_MC}" HIP_FLAGS="${hip_flags}"
  CODE_OBJECT_V5="${v5_flags}"
  SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_test(NAME isa-manual-lists-the-instructions
  COMMAND sh -c "$<TARGET_FILE:isa-survey> --list | diff ${PROJECT_SOURCE_DIR}/docs/isa-instructions.md -")
set_tests_properties(isa-manual-lists-the-instructions PROPERTIES LABELS unit)
