# SPDX-License-Identifier: MIT
# Programs that call Debian's ROCm libraries. Those take 1.4 GB, so these tests are left out unless
# KFDKIT_LIBRARY_TESTS is on. They need librocprim-dev, librocrand-dev and librocsparse-dev.
option(KFDKIT_LIBRARY_TESTS "Test rocPRIM, rocRAND and rocSPARSE in 'make test-full'" OFF)
if(NOT KFDKIT_LIBRARY_TESTS)
  return()
endif()
find_program(HIPCC hipcc REQUIRED)

set(names rocprim rocrand rocsparse)
foreach(name IN LISTS names)
  set(library -l${name})
  if(name STREQUAL rocprim)  # It is all headers.
    set(library "")
  endif()
  add_custom_command(OUTPUT ${name}
    COMMAND ${HIPCC} -std=c++17 -w --offload-arch=gfx90a --offload-arch=gfx1030
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.hip ${library} -o ${name}
    DEPENDS ${name}.hip ../workloads/check.h)
endforeach()
add_custom_target(library-tests ALL DEPENDS ${names})

foreach(profile mi210 w6800)
  kfdkit_guest_test(libraries/${profile} FULL ONE_CPU TIMEOUT 1200 OPTIONS --gpu ${profile}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/workloads/run-workloads ${CMAKE_CURRENT_BINARY_DIR}
            ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${names})
endforeach()
