# SPDX-License-Identifier: MIT
add_executable(hold_gpu hold_gpu.cpp)
target_link_libraries(hold_gpu PRIVATE kfdtest_support)
set_target_properties(hold_gpu PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests SKIP_BUILD_RPATH ON)

add_library(fake_rocr SHARED fake_rocr.cpp)
set_target_properties(fake_rocr PROPERTIES OUTPUT_NAME hsa-runtime64 VERSION 1.18.0 SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake_rocr)
add_library(fake_hip SHARED fake_rocr.cpp)
set_target_properties(fake_hip PROPERTIES OUTPUT_NAME amdhip64 VERSION 7.0.0 SOVERSION 7
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake_rocr)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
foreach(name boot command_line doctor_archives doctor_dumps doctor_logs doctor_machines
        doctor_pastes includes inspect performance_page totals)
  add_test(NAME system/${name} COMMAND ${here}/${name}.sh ${PROJECT_BINARY_DIR})
endforeach()

kfdkit_guest_test(system/doctor_runtime ONE_CPU COMMAND ${here}/doctor_runtime.sh ${PROJECT_BINARY_DIR})

set(inside ${here}/inside.sh ${PROJECT_BINARY_DIR})
kfdkit_guest_test(system/inside ONE_CPU COMMAND ${inside})
kfdkit_guest_test(system/inside FULL KERNELS 6.1 6.12 COMMAND ${inside})
kfdkit_guest_test(system/reload FULL ONE_CPU KERNELS 6.1 OPTIONS --env CASES=unloads
  COMMAND ${inside})
kfdkit_guest_test(system/amdgpu ONE_CPU KERNELS 6.12 OPTIONS --driver amdgpu
  COMMAND ${here}/amdgpu.sh ${PROJECT_BINARY_DIR})
set_tests_properties(system/amdgpu/6.12/ours PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${here}/../gpus/with-radeon)
