# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
add_compile_options(-O0 -Wno-missing-field-initializers)

# Binding is lazy, because Debian's library lacks the newer calls.
add_executable(thunk-probe probe.cpp cases.cpp)
target_link_libraries(thunk-probe PRIVATE hsakmt)
target_link_options(thunk-probe PRIVATE LINKER:-z,lazy)
add_library(ioctl_trace MODULE ioctl_trace.cpp)
target_link_libraries(ioctl_trace PRIVATE fmt::fmt)
set_target_properties(thunk-probe ioctl_trace PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
  SKIP_BUILD_RPATH ON)

kfdkit_gtest(thunk-reports SOURCES reports.cpp LIBRARIES kfdtest_support PkgConfig::THUNK_LIBRARIES)
set_target_properties(thunk-reports PROPERTIES SKIP_BUILD_RPATH ON)
kfdkit_guest_test(thunk/reports COMMAND $<TARGET_FILE:thunk-reports>)

set(compare ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh ${PROJECT_BINARY_DIR})
set(control --env KFDCTL=${KFDKIT_KFDCTL})
set(linux COMMAND ${compare} linux OPTIONS --driver amdgpu)
kfdkit_guest_test(thunk/linux ONE_CPU KERNELS 6.12 ${linux})
kfdkit_guest_test(thunk/linux ONE_CPU FULL KERNELS 6.1 ${linux})
kfdkit_guest_test(thunk/linux-numa FULL KERNELS 6.12 ${linux} --numa 2)
kfdkit_guest_test(thunk/module ONE_CPU OPTIONS ${control}
  COMMAND ${compare} module mi210 mi210:svm=off:p2p=off:bar=small:ipc=off)
kfdkit_guest_test(thunk/profiles ONE_CPU FULL TIMEOUT 1800 COMMAND ${compare} module ${KFDKIT_PROFILES}
  OPTIONS ${control})
kfdkit_guest_test(thunk/hip ONE_CPU FULL COMMAND ${compare} hip ${PROJECT_BINARY_DIR}/tests/workloads/vector_add)
