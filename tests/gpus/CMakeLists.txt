# SPDX-License-Identifier: MIT
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(build ${PROJECT_BINARY_DIR})

add_executable(hsa_client hsa_client.cpp)
target_compile_options(hsa_client PRIVATE -O0)
target_link_libraries(hsa_client PRIVATE hsa-runtime64)
set_target_properties(hsa_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${build}/tests)

set(profiles ONE_CPU COMMAND ${here}/profiles.sh ${build})
kfdkit_guest_test(gpus/profiles ${profiles})
kfdkit_guest_test(gpus/profiles FULL KERNELS 6.1 THUNKS system ${profiles})

set(hotplug OPTIONS --gpu mi210:cus=2 COMMAND ${here}/hotplug.sh ${build})
kfdkit_guest_test(gpus/hotplug KERNELS 6.12 debug ${hotplug})
kfdkit_guest_test(gpus/hotplug FULL KERNELS 6.1 ${hotplug})

set(paths ONE_CPU COMMAND ${here}/paths.sh ${build})
kfdkit_guest_test(gpus/paths ${paths})
kfdkit_guest_test(gpus/paths FULL KERNELS 6.1 OPTIONS --env BESIDE_AMDGPU=1 ${paths})
set_tests_properties(gpus/paths/6.12/ours gpus/paths/6.1/ours PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${here}/with-radeon)

find_program(HIPCC hipcc)
if(HIPCC)  # tests/workloads reports its absence
  set(source ${PROJECT_SOURCE_DIR}/tests/workloads/vector_add.hip)
  set(targets gfx803 gfx900 gfx906 gfx90c gfx90a gfx1030)
  list(TRANSFORM targets PREPEND --offload-arch=)
  add_custom_command(OUTPUT ${build}/tests/vector_add_anywhere
    COMMAND ${HIPCC} -std=c++17 ${targets} ${source} -o ${build}/tests/vector_add_anywhere
    DEPENDS ${source} COMMENT "Building vector_add for every profile")
  add_custom_target(vector_add_anywhere ALL DEPENDS ${build}/tests/vector_add_anywhere)
  kfdkit_guest_test(gpus/vector_add FULL ONE_CPU TIMEOUT 1200 THUNKS ours system
    COMMAND ${here}/vector_add.sh ${build} rx580 mi25 mi50 barcelo mi210 mi250x w6800)
endif()
