# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
kfdkit_bench_program(bench-thunk main.cpp workloads.cpp)
target_compile_options(bench-thunk PRIVATE -Wno-missing-field-initializers)
target_link_libraries(bench-thunk PRIVATE hsakmt fmt::fmt Threads::Threads)
set_target_properties(bench-thunk PROPERTIES SKIP_BUILD_RPATH ON)

set(peers ${KFDKIT_CACHE}/thunk-peers)
kfdkit_bench(thunk-peers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch-peers ${peers})

set(command $<TARGET_FILE:bench-thunk> $<TARGET_FILE_DIR:hsakmt> ${peers})
kfdkit_bench(thunk-lookups GUEST COMMAND ${command} lookups user-pointers svm-pointers
  OPTIONS --cpus 2)
kfdkit_bench(thunk-calls GUEST COMMAND ${command} memory svm-register fragmented calls
  OPTIONS --cpus 1)
# Each of the 100,000 allocations is a mapping, and in a reserved range so is each guard page. That
# is more than Linux allows by default.
kfdkit_bench(thunk-scaling GUEST COMMAND ${command} scaling scaling-reserved
  OPTIONS --cpus 1 --memory 3072 --kernel-arg sysctl.vm.max_map_count=1000000)
kfdkit_bench(thunk-open GUEST COMMAND ${command} open OPTIONS --cpus 64)

set_tests_properties(bench/thunk-peers PROPERTIES FIXTURES_SETUP thunk_peers)
set_tests_properties(bench/thunk-lookups bench/thunk-calls bench/thunk-open PROPERTIES
  FIXTURES_REQUIRED thunk_peers)
