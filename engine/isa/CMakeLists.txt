# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)

# A multiply and an add must never fuse, or results would depend on the host path.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)

set(decode decode/decoder.cpp decode/gfx10_opcodes.cpp decode/gfx9_opcodes.cpp decode/target.cpp)
set(lower
  lower/access.cpp lower/builder.cpp lower/control.cpp lower/cross_lane.cpp lower/lds.cpp
  lower/matrix.cpp lower/repertoire.cpp lower/scalar_alu.cpp lower/scalar_memory.cpp
  lower/vector_alu.cpp lower/vector_memory.cpp)
set(host host/atomics.cpp host/buffer_format.cpp host/host.cpp host/lanewise_alu.cpp)
set(run run/code_cache.cpp run/interpreter.cpp run/launcher.cpp run/registers.cpp run/wave_sync.cpp)

add_library(engine_isa STATIC ${decode} ${lower} ${host} ${run})
kfdkit_unity(engine_isa GROUPS)
foreach(folder decode lower host run)
  set_source_files_properties(${${folder}} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_link_libraries(engine_isa PUBLIC engine_memory fmt::fmt)

# The steps on whole waves, once for each host path. host_supports() tests for the same extensions.
function(add_host_path path)
  add_library(engine_isa_${path} OBJECT
    host/matrix_unit.cpp host/vector_alu.cpp host/vector_memory.cpp)
  target_compile_definitions(engine_isa_${path} PRIVATE KFDKIT_PATH=${path})
  # Without -O2, inline functions of shared headers would be emitted with the wider instructions.
  target_compile_options(engine_isa_${path} PRIVATE -O2 -ftree-vectorize ${ARGN})
  target_sources(engine_isa PRIVATE $<TARGET_OBJECTS:engine_isa_${path}>)
  if(NOT path STREQUAL avx2)  # Lint reads these sources once.
    set_target_properties(engine_isa_${path} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

set(avx2 -mavx2 -mfma -mbmi -mbmi2)
add_host_path(portable)
add_host_path(avx2 ${avx2})
add_host_path(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)
