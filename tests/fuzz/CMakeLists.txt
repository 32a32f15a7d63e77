# SPDX-License-Identifier: MIT
# `make fuzz` builds these with clang, libFuzzer, ASan and UBSan. Other builds have them for lint.
add_library(fuzz_memory OBJECT EXCLUDE_FROM_ALL memory.cpp)

function(add_fuzzer name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(packets fuzz_memory engine engine_isa)
add_fuzzer(shader fuzz_memory engine_isa)
add_fuzzer(topology hsakmt_objects)
target_link_options(fuzz-packets PRIVATE LINKER:--wrap=nanosleep)
target_link_options(fuzz-topology PRIVATE LINKER:--wrap=openat)
