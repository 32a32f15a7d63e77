# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
find_program(GPU_CLANG NAMES clang-15 clang-17 clang REQUIRED)
find_program(LLVM_MC NAMES llvm-mc-15 llvm-mc-17 llvm-mc REQUIRED)
find_path(DEVICE_LIBS ocml.bc REQUIRED PATH_SUFFIXES amdgcn/bitcode
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib/llvm-17/lib/clang/17 /opt/rocm)

# Turns a HIP source into a bare code object. bench/isa uses it too.
set(KFDKIT_HIP_FLAGS -x hip -std=c++17 -O2 --cuda-device-only --no-gpu-bundle-output -nogpuinc
  --hip-device-lib-path=${DEVICE_LIBS} -I${CMAKE_CURRENT_SOURCE_DIR})
set(KFDKIT_HIP_FLAGS ${KFDKIT_HIP_FLAGS} PARENT_SCOPE)
list(JOIN KFDKIT_HIP_FLAGS " " hip_flags)
set(v5_flags "-mcode-object-version=5 -B/usr/lib/llvm-16/bin")  # lld 15 refuses that version.

add_library(isa_rig STATIC gpu.cpp)
target_compile_options(isa_rig PRIVATE -O0)
target_link_libraries(isa_rig PUBLIC engine engine_isa isa_code_objects fmt::fmt)

add_library(isa_toolchain STATIC toolchain.cpp)
target_compile_options(isa_toolchain PRIVATE -O0)
target_link_libraries(isa_toolchain PUBLIC isa_rig)
target_compile_definitions(isa_toolchain PUBLIC
  CLANG="${GPU_CLANG}" LLVM_MC="${LLVM_MC}" HIP_FLAGS="${hip_flags}"
  CODE_OBJECT_V5="${v5_flags}"
  SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

kfdkit_unit_test(isa-test
  SOURCES compiled_test.cpp instructions/check.cpp instructions/corners.cpp
    instructions/cross_lane.cpp instructions/generations.cpp instructions/image.cpp
    instructions/memory.cpp instructions/scalar.cpp instructions/vector.cpp random_kernel.cpp
    wave_test.cpp
  LIBRARIES isa_toolchain ${CMAKE_DL_LIBS})

kfdkit_unit_test(isa-wave-state-test SOURCES wave_state_test.cpp LIBRARIES isa_toolchain)

kfdkit_unit_test(isa-decoder-test
  SOURCES bundle_test.cpp decoded_fields.cpp decoder_test.cpp ir_test.cpp llvm_syntax.cpp
  LIBRARIES isa_toolchain)

kfdkit_unit_test(isa-values-test
  SOURCES values/addressing.cpp values/atomics.cpp values/cases.cpp values/compare.cpp
    values/control.cpp values/conversion.cpp values/cross_lane.cpp values/floating_point.cpp
    values/image.cpp values/integer.cpp values/matrix.cpp values/memory.cpp
    values/mixed_precision.cpp values/moves.cpp values/numbers.cpp values/runner.cpp values/scalar.cpp
    values/scalar_memory.cpp values/values_test.cpp values/vector_operation.cpp
  LIBRARIES isa_toolchain)
target_compile_options(isa-values-test PRIVATE -ffp-contract=off)

kfdkit_unity(isa-test isa-decoder-test isa-values-test)

add_test(NAME isa-manual-lists-the-instructions
  COMMAND sh -c "$<TARGET_FILE:isa-survey> --list | diff ${PROJECT_SOURCE_DIR}/docs/isa-instructions.md -")
set_tests_properties(isa-manual-lists-the-instructions PROPERTIES LABELS unit)
