# SPDX-License-Identifier: MIT
add_executable(erring_client erring_client.cpp)
target_link_libraries(erring_client PRIVATE kfdtest_support)
set_target_properties(erring_client PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests SKIP_BUILD_RPATH ON)

foreach(name errors loaded_module reload)
  set(test OPTIONS --memory 512 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
  kfdkit_guest_test(runs/${name} ONE_CPU ${test})
  kfdkit_guest_test(runs/${name} FULL KERNELS 6.1 ${test})
endforeach()

find_program(HIPCC hipcc)
if(NOT HIPCC)
  add_test(NAME runs/gpu_advice COMMAND ${CMAKE_COMMAND} -E echo "there is no hipcc")
  set_tests_properties(runs/gpu_advice PROPERTIES SKIP_REGULAR_EXPRESSION hipcc)
  return()
endif()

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
