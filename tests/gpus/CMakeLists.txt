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

# Debian 12 has no amd-smi, and no nvtop in its main archive. Other systems run all the cases.
kfdkit_guest_test(gpus/monitors ONE_CPU OPTIONS --env CASES=rocm_smi|ordinary_user
  COMMAND ${here}/monitors.sh ${build})
kfdkit_guest_test(gpus/graphics LABEL guest OPTIONS --gpu w6800 --gpu rx580 --gpu mi210
  COMMAND ${here}/graphics.sh ${build})

if(KFDKIT_KSELFTEST_DIR)
  set(options ONE_CPU COMMAND ${here}/options.sh ${build})
  kfdkit_guest_test(gpus/options THUNKS ours system ${options})
  kfdkit_guest_test(gpus/options FULL KERNELS 6.1 ${options})
endif()

set(hotplug OPTIONS --gpu mi210:cus=2 COMMAND ${here}/hotplug.sh ${build})
kfdkit_guest_test(gpus/hotplug KERNELS 6.12 ${hotplug})
kfdkit_guest_test(gpus/hotplug FULL KERNELS 6.1 ${hotplug})

kfdkit_gtest(gpus-starts SOURCES starts.cpp LIBRARIES kfdtest_support)
# Which libhsakmt is tested is left to the loader.
set_target_properties(gpus-starts PROPERTIES SKIP_BUILD_RPATH ON)
set(starts OPTIONS --gpu mi210:cus=2 COMMAND $<TARGET_FILE:gpus-starts>)
kfdkit_guest_test(gpus/starts ${starts})
kfdkit_guest_test(gpus/starts THUNKS system ${starts} --gtest_filter=-*.*AnyNumberOfChanges)
kfdkit_guest_test(gpus/starts FULL KERNELS 6.1 ${starts})

set(paths ONE_CPU COMMAND ${here}/paths.sh ${build})
kfdkit_guest_test(gpus/paths KERNELS 6.12 ${paths})
kfdkit_guest_test(gpus/paths FULL KERNELS 6.1 OPTIONS --env BESIDE_AMDGPU=1 ${paths})
set_tests_properties(gpus/paths/6.12/ours gpus/paths/6.1/ours gpus/paths/debug/ours PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${here}/with-radeon)
