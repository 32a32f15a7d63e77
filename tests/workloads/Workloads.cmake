# SPDX-License-Identifier: MIT
# The workloads by group, and how to build them. A name that ends in +xnack is the same program with
# HSA_XNACK=1.
set(shaders matmul_lds reduce_shuffle scratch_calls device_printf clocks textures cooperative)
set(races streams_events atomics_host)
set(sharing peer_copy ipc fault host_register)
set(svm managed managed+xnack system_malloc+xnack)
set(all vector_add ${shaders} ${races} ${sharing} managed system_malloc)

# build_workloads(FOLDER NAMES ... FLAGS ... [ROOT FOLDER]) builds each of the programs NAMES into
# FOLDER, and appends their paths to `programs`. With ROOT, the compiler is the hipcc of that root
# file system, in which the host's files are under /mnt.
function(build_workloads folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "ROOT" "NAMES;FLAGS")
  set(compiler ${HIPCC})
  set(host "")
  if(ARG_ROOT)
    set(compiler ${PROJECT_SOURCE_DIR}/scripts/in-root ${ARG_ROOT} hipcc)
    set(host /mnt)
  endif()
  set(sources ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(MAKE_DIRECTORY ${folder})
  foreach(name IN LISTS ARG_NAMES)
    set(flags -std=c++17 ${KFDKIT_WARNINGS} ${ARG_FLAGS})
    if(name STREQUAL scratch_calls)
      list(APPEND flags --hipcc-func-supp)  # or hipcc inlines every call
    endif()
    add_custom_command(OUTPUT ${folder}/${name}
      COMMAND ${compiler} ${flags} ${host}${sources}/${name}.hip -o ${host}${folder}/${name}
      DEPENDS ${sources}/${name}.hip ${sources}/check.h ${sources}/child.h
      COMMENT "Building HIP program ${name}")
    list(APPEND programs ${folder}/${name})
  endforeach()
  set(programs ${programs} PARENT_SCOPE)
endfunction()
