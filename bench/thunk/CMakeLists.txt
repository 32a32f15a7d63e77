# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
# fmt is compiled in, because the root of ROCm 7 has another version of its library.
add_library(thunk_comparison OBJECT EXCLUDE_FROM_ALL comparison.cpp)
target_link_libraries(thunk_comparison PRIVATE fmt::fmt-header-only)
target_compile_options(thunk_comparison PUBLIC -Wno-missing-field-initializers)

kfdkit_bench_program(bench-thunk calls.cpp)
target_link_libraries(bench-thunk PRIVATE thunk_comparison hsakmt Threads::Threads)
# ROCr 6.3 and later reach their thunk with one jump, and not through a procedure linkage table.
target_compile_options(bench-thunk PRIVATE -fno-plt)
set_target_properties(bench-thunk PROPERTIES SKIP_BUILD_RPATH ON)

# The programs choose the thunk for each of their children.
set(options --thunk system)
set(peers ${KFDKIT_CACHE}/amd-thunks)
kfdkit_bench(thunk-peers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch-peers ${peers})

set(command $<TARGET_FILE:bench-thunk> $<TARGET_FILE_DIR:hsakmt> ${peers})
kfdkit_bench(thunk-lookups GUEST COMMAND ${command} lookups user-pointers svm-pointers
  OPTIONS ${options} --cpus 2)
kfdkit_bench(thunk-calls GUEST COMMAND ${command} memory fragmented calls
  OPTIONS ${options} --cpus 1)
kfdkit_bench(thunk-thin-calls GUEST COMMAND ${command} thin-calls
  OPTIONS ${options} --cpus 1)
# Each of the 100,000 allocations is a mapping, and in a reserved range so is each guard page. That
# is more than Linux allows by default.
kfdkit_bench(thunk-scaling GUEST COMMAND ${command} scaling scaling-reserved
  OPTIONS ${options} --cpus 1 --memory 3072 --kernel-arg sysctl.vm.max_map_count=1000000)
kfdkit_bench(thunk-open GUEST COMMAND ${command} open OPTIONS ${options} --cpus 64)

set_tests_properties(bench/thunk-peers PROPERTIES FIXTURES_SETUP thunk_peers)
set_tests_properties(bench/thunk-lookups bench/thunk-calls bench/thunk-thin-calls bench/thunk-open
  PROPERTIES FIXTURES_REQUIRED thunk_peers)

kfdkit_bench_program(bench-thunk-hip hip.cpp)
target_link_libraries(bench-thunk-hip PRIVATE thunk_comparison ${CMAKE_DL_LIBS})
kfdkit_bench(thunk-hip GUEST
  COMMAND $<TARGET_FILE:bench-thunk-hip> libamdhip64.so.5 $<TARGET_SONAME_FILE:hsakmt>
  OPTIONS ${options} --cpus 1)

# This one is skipped until `make test-rocm7` has made the system for ROCm 7.
set(root ${KFDKIT_CACHE}/debian-sid)
kfdkit_bench(thunk-hip7 GUEST
  COMMAND $<TARGET_FILE:bench-thunk-hip> libamdhip64.so.7 $<TARGET_FILE:dtif>
  OPTIONS ${options} --cpus 1 --root ${root} --share ${PROJECT_BINARY_DIR})
if(NOT EXISTS ${root}/usr/lib/x86_64-linux-gnu/libamdhip64.so.7)
  set_tests_properties(bench/thunk-hip7 PROPERTIES DISABLED TRUE)
endif()
