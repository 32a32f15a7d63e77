# SPDX-License-Identifier: MIT
kfdkit_bench_program(bench-queues queues.cpp)
target_link_libraries(bench-queues PRIVATE kfdtest_support)
set_target_properties(bench-queues PROPERTIES SKIP_BUILD_RPATH ON)
kfdkit_bench(queues GUEST COMMAND $<TARGET_FILE:bench-queues>)
