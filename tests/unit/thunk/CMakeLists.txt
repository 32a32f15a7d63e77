# SPDX-License-Identifier: MIT
add_test(NAME thunk/abi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/abi.sh $<TARGET_FILE:hsakmt>)
set_tests_properties(thunk/abi PROPERTIES LABELS unit
  ENVIRONMENT ARCHIVE=$<TARGET_FILE:hsakmt_static>)

add_test(NAME thunk/headers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh)
set_tests_properties(thunk/headers PROPERTIES LABELS unit ENVIRONMENT CLANG=${GPU_CLANG})

# The linker sends calls of these functions to their stand-ins in fake_kfd.cpp.
set(wrapped open openat stat getgrgid_r ioctl getpid syscall mbind amdgpu_device_initialize)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
set(rig fake_kfd.cpp fixture.cpp)

kfdkit_unit_test(thunk_test LIBRARIES hsakmt_objects hsakmt_rocm5_layer
  SOURCES ${rig} calls_test.cpp contexts_test.cpp memory_test.cpp releases_test.cpp threads_test.cpp
          topology_test.cpp)
target_link_options(thunk_test PRIVATE ${wrapped})

# The layer for ROCm 7, loaded by a stand-in for ROCr. The layer's calls reach the same model.
add_library(dtif_client SHARED dtif_client.cpp)
set_target_properties(dtif_client PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
kfdkit_unit_test(thunk_dtif_test LIBRARIES hsakmt_objects hsakmt_dtif_layer dtif_client ${CMAKE_DL_LIBS}
  SOURCES ${rig} dtif_test.cpp)
target_link_options(thunk_dtif_test PRIVATE ${wrapped})

get_target_property(library hsakmt_objects SOURCES)
kfdkit_gtest(thunk_tsan_test LIBRARIES hsakmt_inside
  SOURCES ${rig} contexts_test.cpp threads_test.cpp ${library})
set_source_files_properties(${library} PROPERTIES UNITY_GROUP library)
set_source_files_properties(${rig} contexts_test.cpp threads_test.cpp PROPERTIES UNITY_GROUP tests)
target_compile_definitions(thunk_tsan_test PRIVATE HSAKMT_CHECK_LOCKS)
target_compile_options(thunk_tsan_test PRIVATE -fsanitize=thread)
target_link_options(thunk_tsan_test PRIVATE -fsanitize=thread ${wrapped})
set_target_properties(thunk_tsan_test PROPERTIES UNITY_BUILD_MODE GROUP EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME thunk/tsan COMMAND thunk_tsan_test)
set_tests_properties(thunk/tsan PROPERTIES LABELS unit TIMEOUT 300 ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)

kfdkit_unity(thunk_test thunk_dtif_test thunk_tsan_test)
