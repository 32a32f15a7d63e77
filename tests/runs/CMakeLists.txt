# SPDX-License-Identifier: MIT
foreach(name erring_client stuck_client)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE kfdtest_support)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests SKIP_BUILD_RPATH ON)
endforeach()

foreach(name errors loaded_module queues reload)
  set(test OPTIONS --memory 512 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
  kfdkit_guest_test(runs/${name} ONE_CPU ${test})
  kfdkit_guest_test(runs/${name} FULL KERNELS 6.1 ${test})
endforeach()

kfdkit_guest_test(runs/examples ONE_CPU THUNKS ours system
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh ${PROJECT_BINARY_DIR})

find_program(HIPCC hipcc)
if(NOT HIPCC)
  add_test(NAME runs/gpu_advice COMMAND ${CMAKE_COMMAND} -E echo "there is no hipcc")
  set_tests_properties(runs/gpu_advice PROPERTIES SKIP_REGULAR_EXPRESSION hipcc)
  return()
endif()

kfdkit_guest_test(runs/packet_log ONE_CPU OPTIONS --log-packets
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packet_log.sh ${PROJECT_BINARY_DIR}/tests/workloads)

# The compiler's own bundles, each in an object file that is named after its target.
set(folder ${PROJECT_BINARY_DIR}/tests/offload)
file(MAKE_DIRECTORY ${folder})
set(files ${folder}/two_units)
foreach(target gfx906:sramecc+ gfx906:sramecc- gfx90a:xnack+ gfx1030)
  string(REPLACE : _ name ${target})
  add_custom_command(OUTPUT ${folder}/${name}.o
    COMMAND ${HIPCC} --offload-arch=${target} -c ${CMAKE_CURRENT_SOURCE_DIR}/unit.hip
            -o ${folder}/${name}.o
    DEPENDS unit.hip)
  list(APPEND files ${folder}/${name}.o)
endforeach()
set(units ${folder}/gfx906_sramecc+.o ${folder}/gfx1030.o)
add_custom_command(OUTPUT ${folder}/two_units
  COMMAND ${CMAKE_C_COMPILER} ${units} -lamdhip64 -o ${folder}/two_units DEPENDS ${units})
add_custom_target(offload_files DEPENDS ${files})

kfdkit_unit_test(gpu_advice_test SOURCES gpu_advice_test.cpp LIBRARIES kfdctl_host)
target_compile_definitions(gpu_advice_test PRIVATE OFFLOAD_FILES="${folder}")
add_dependencies(gpu_advice_test offload_files)
