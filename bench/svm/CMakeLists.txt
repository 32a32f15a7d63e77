# SPDX-License-Identifier: MIT
kfdkit_bench_program(bench-svm svm.cpp)
target_link_libraries(bench-svm PRIVATE kfdtest_support)
set_target_properties(bench-svm PROPERTIES SKIP_BUILD_RPATH ON)
kfdkit_bench(svm GUEST COMMAND $<TARGET_FILE:bench-svm>)
