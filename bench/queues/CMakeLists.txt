# SPDX-License-Identifier: MIT
add_executable(bench-queues queues.cpp)
target_link_libraries(bench-queues PRIVATE kfdtest_support)
set_target_properties(bench-queues PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench SKIP_BUILD_RPATH ON)
kfdkit_bench(queues GUEST COMMAND $<TARGET_FILE:bench-queues>)
