# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)

# A multiply and an add must never fuse, or results would depend on the host path.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)

add_library(engine_isa STATIC
  decode/decoder.cpp
  decode/gfx10_opcodes.cpp
  decode/gfx9_opcodes.cpp
  decode/target.cpp
  host/atomics.cpp
  host/host.cpp
  host/lanewise_alu.cpp
  lower/access.cpp
  lower/builder.cpp
  lower/control.cpp
  lower/cross_lane.cpp
  lower/lds.cpp
  lower/matrix.cpp
  lower/repertoire.cpp
  lower/scalar_alu.cpp
  lower/scalar_memory.cpp
  lower/vector_alu.cpp
  lower/vector_memory.cpp
  run/code_cache.cpp
  run/interpreter.cpp
  run/launcher.cpp
  run/wave_sync.cpp
)
target_link_libraries(engine_isa PUBLIC engine_memory fmt::fmt)

# The steps on whole waves, once for each host path. host_supports() tests for the same extensions.
function(add_host_path path)
  add_library(engine_isa_${path} OBJECT
    host/matrix_unit.cpp host/vector_alu.cpp host/vector_memory.cpp)
  target_compile_definitions(engine_isa_${path} PRIVATE KFDKIT_PATH=${path})
  target_compile_options(engine_isa_${path} PRIVATE -ftree-vectorize ${ARGN})
  target_sources(engine_isa PRIVATE $<TARGET_OBJECTS:engine_isa_${path}>)
  if(NOT path STREQUAL avx2)  # Lint reads these sources once.
    set_target_properties(engine_isa_${path} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

set(avx2 -mavx2 -mfma -mbmi -mbmi2)
add_host_path(portable)
add_host_path(avx2 ${avx2})
add_host_path(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)
