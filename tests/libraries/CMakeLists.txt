# SPDX-License-Identifier: MIT
# Programs that call Debian's ROCm libraries. Those take 1.4 GB, so only `make test-libraries`
# installs them, and builds and runs these.
find_program(HIPCC hipcc)
if(NOT HIPCC)  # tests/workloads reports its absence
  return()
endif()

# Compiling these templates is slow, so the profiles are a sample: one for each wave size.
set(profiles mi210 w6800)
foreach(profile IN LISTS profiles)
  list(APPEND targets --offload-arch=${KFDKIT_${profile}_TARGET})
endforeach()

set(names rocprim rocrand rocsparse)
foreach(name IN LISTS names)
  set(library -l${name})
  if(name STREQUAL rocprim)  # It is all headers.
    set(library "")
  endif()
  add_custom_command(OUTPUT ${name}
    COMMAND ${HIPCC} -std=c++17 -w ${targets}
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.hip ${library} -o ${name}
    DEPENDS ${name}.hip ../workloads/check.h)
endforeach()
add_custom_target(library-tests DEPENDS ${names})

foreach(profile IN LISTS profiles)
  kfdkit_guest_test(libraries/${profile} LABEL libraries ONE_CPU TIMEOUT 1200 OPTIONS --gpu ${profile}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/workloads/run-workloads ${CMAKE_CURRENT_BINARY_DIR}
            ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libhsakmt.so.1 ${names})
endforeach()
