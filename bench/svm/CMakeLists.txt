# SPDX-License-Identifier: MIT
add_executable(bench-svm svm.cpp)
target_link_libraries(bench-svm PRIVATE kfdtest_support)
set_target_properties(bench-svm PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench SKIP_BUILD_RPATH ON)
kfdkit_bench(svm GUEST COMMAND $<TARGET_FILE:bench-svm>)
