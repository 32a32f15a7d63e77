# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)

# A multiply and an add must never fuse, or results would depend on the host path.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)

set(decode decoder.cpp family.cpp target.cpp)
set(ir verify.cpp)
set(ops element_format.cpp image_descriptor.cpp sampler.cpp signature.cpp)
set(lower
  block.cpp builder.cpp control.cpp cross_lane.cpp data_format.cpp formatted_data.cpp
  hardware_registers.cpp image.cpp indexing.cpp lds.cpp matrix.cpp register_allocation.cpp rules.cpp
  scalar_alu.cpp scalar_memory.cpp vector_alu.cpp vector_memory.cpp)
set(interpreter
  bind/arithmetic.cpp bind/atomics.cpp bind/block.cpp bind/control.cpp bind/image.cpp
  bind/memory.cpp bind/moves.cpp bind/scalar_memory.cpp bind/step_writer.cpp code_cache.cpp
  host/paths.cpp interpreter.cpp launcher.cpp machine/texels.cpp machine/wave_sync.cpp)

add_library(engine_isa STATIC)
kfdkit_unity(engine_isa GROUPS)
foreach(folder decode ir ops lower interpreter)
  list(TRANSFORM ${folder} PREPEND ${folder}/)
  target_sources(engine_isa PRIVATE ${${folder}})
  set_source_files_properties(${${folder}} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_link_libraries(engine_isa PUBLIC engine_memory fmt::fmt)

# Compiles the handlers that use the host's vector instructions for one host path. host_supports()
# tests the CPU for the same extensions.
function(add_host_path path)
  add_library(engine_isa_${path} OBJECT
    interpreter/host/matrix_unit.cpp interpreter/host/vector_alu.cpp
    interpreter/host/vector_memory.cpp)
  target_compile_definitions(engine_isa_${path} PRIVATE KFDKIT_PATH=${path})
  # Without -O2, inline functions of shared headers would be emitted with the wider instructions.
  target_compile_options(engine_isa_${path} PRIVATE -O2 -ftree-vectorize ${ARGN})
  target_sources(engine_isa PRIVATE $<TARGET_OBJECTS:engine_isa_${path}>)
  if(NOT path STREQUAL "avx2")  # Lint reads these sources once.
    set_target_properties(engine_isa_${path} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

set(avx2 -mavx2 -mfma -mbmi -mbmi2)
add_host_path(portable)
add_host_path(avx2 ${avx2})
add_host_path(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)
