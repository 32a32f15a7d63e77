# SPDX-License-Identifier: MIT
find_program(HIPCC hipcc)
if(NOT HIPCC)
  message(WARNING "There is no hipcc, so the HIP workloads are not built; run 'make packages'")
  add_test(NAME workloads COMMAND ${CMAKE_COMMAND} -E echo "there is no hipcc")
  set_tests_properties(workloads PROPERTIES SKIP_REGULAR_EXPRESSION hipcc)
  return()
endif()

include(Workloads.cmake)

set(folder ${PROJECT_BINARY_DIR}/tests/workloads)
build_workloads(${folder} NAMES ${all} on_request FLAGS --offload-arch=gfx90a)
list(TRANSFORM KFDKIT_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE all_targets)
build_workloads(${folder} NAMES every_device FLAGS ${all_targets} -lhsa-runtime64)
add_custom_target(workloads ALL DEPENDS ${programs})

# Takes the arguments of kfdkit_guest_test(), but CASES, a list of workloads, instead of COMMAND.
function(workload_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "FULL;ONE_CPU" "" "CASES;THUNKS;KERNELS;OPTIONS")
  set(flags "")
  foreach(flag FULL ONE_CPU)
    if(ARG_${flag})
      list(APPEND flags ${flag})
    endif()
  endforeach()
  foreach(thunk IN LISTS ARG_THUNKS)
    if(thunk STREQUAL ours)
      set(library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libhsakmt.so.1)
    else()
      set(library /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libhsakmt.so.1)
    endif()
    kfdkit_guest_test(workloads/${name} ${flags} TIMEOUT 1200
      KERNELS ${ARG_KERNELS} THUNKS ${thunk} OPTIONS ${ARG_OPTIONS}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-workloads ${folder} ${library} ${ARG_CASES})
  endforeach()
endfunction()

# HIP takes long to start under emulation. So `make test` runs every workload in the fast guest, and
# on Debian's kernels only vector_add and those that race the CPU against the GPU.
function(workload_group name)
  workload_test(${name} KERNELS fast THUNKS ours system CASES ${${name}} ${ARGN})
  workload_test(${name} FULL KERNELS 6.1 6.12 THUNKS ours system CASES ${${name}} ${ARGN})
endfunction()

workload_test(vector_add ONE_CPU KERNELS fast 6.1 6.12 THUNKS ours system CASES vector_add
  OPTIONS --gpu mi210)
workload_test(races KERNELS fast 6.12 THUNKS ours CASES ${races})
workload_test(races KERNELS fast THUNKS system CASES ${races})
workload_test(races FULL KERNELS 6.12 THUNKS system CASES ${races})
workload_test(races FULL KERNELS 6.1 THUNKS ours system CASES ${races})
workload_group(shaders ONE_CPU)
workload_group(sharing ONE_CPU OPTIONS --gpu mi210 --gpu mi210)
workload_group(svm ONE_CPU)
kfdkit_guest_test(workloads/doctor ONE_CPU TIMEOUT 1200 THUNKS ours system
  COMMAND ${PROJECT_SOURCE_DIR}/tests/gpus/doctor.sh ${PROJECT_BINARY_DIR})

# `make test-full` runs every profile but the default as two GPUs, with the workloads whose features
# it has.
set(programs "")
set(other_targets ${all_targets})
list(REMOVE_ITEM other_targets --offload-arch=gfx90a)
build_workloads(${folder}-others NAMES ${all} FLAGS ${other_targets})
set(common vector_add matmul_lds reduce_shuffle scratch_calls device_printf clocks textures
  ${races} ${sharing})
set(cases_for_gws cooperative)
set(cases_for_svm managed)
set(cases_for_xnack managed+xnack system_malloc+xnack)
list(SUBLIST KFDKIT_PROFILES 1 -1 other_profiles)
foreach(profile IN LISTS other_profiles)
  set(folder ${PROJECT_BINARY_DIR}/tests/workloads)
  if(NOT KFDKIT_${profile}_TARGET STREQUAL gfx90a)
    string(APPEND folder -others)
  endif()
  set(cards --gpu ${profile})
  if(KFDKIT_${profile}_DIES EQUAL 1)
    list(APPEND cards --gpu ${profile})
  endif()
  set(cases ${common})
  foreach(feature IN LISTS KFDKIT_${profile}_FEATURES)
    list(APPEND cases ${cases_for_${feature}})
  endforeach()
  workload_test(${profile} FULL ONE_CPU THUNKS ours OPTIONS ${cards} CASES ${cases})
endforeach()

# Version 3 of code objects. The default is 4, and Debian 12's HIP cannot load version 5.
set(folder ${PROJECT_BINARY_DIR}/tests/workloads-v3)
set(names matmul_lds scratch_calls)
build_workloads(${folder} NAMES ${names}
  FLAGS --offload-arch=gfx90a:sramecc+:xnack- -mcode-object-version=3)
workload_test(code-object-v3 FULL ONE_CPU THUNKS ours CASES ${names})
add_custom_target(more-workloads DEPENDS ${programs})
add_dependencies(full more-workloads)
