# SPDX-License-Identifier: MIT
find_package(GTest QUIET)  # `make demo` does without it.
include(GoogleTest)

# kfdkit_gtest(NAME SOURCES ... [LIBRARIES ...]) builds tests/NAME in the build folder.
# The developers' presets compile test code with -O0, which halves the build time.
function(kfdkit_gtest name)
  if(NOT GTest_FOUND)
    message(FATAL_ERROR "${name} needs GoogleTest and GoogleMock; run 'make packages'")
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_compile_options(${name} PRIVATE ${KFDKIT_QUICK_BUILD})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# kfdkit_unit_test() takes the same arguments, for a test that CTest runs on the host.
function(kfdkit_unit_test name)
  kfdkit_gtest(${name} ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)
endfunction()

set(KFDKIT_KFDCTL ${PROJECT_BINARY_DIR}/bin/kfdctl CACHE FILEPATH "The kfdctl that boots guests")
set(KFDKIT_CACHE ${PROJECT_BINARY_DIR}/cache CACHE PATH "The folder for what is fetched")
set(KFDKIT_KSELFTEST_DIR "" CACHE PATH "The folder that holds Linux's kselftest_harness.h")

set(KFDKIT_COVERAGE ${PROJECT_BINARY_DIR}/coverage)
file(MAKE_DIRECTORY ${KFDKIT_COVERAGE})

# kfdkit_guest_test(NAME COMMAND ... [KERNELS ...] [THUNKS ...] [OPTIONS ...] [TIMEOUT SECONDS]
#                   [MEMORY MIB] [FULL | LABEL TARGET] [ONE_CPU])
# adds a test NAME/KERNEL/THUNK for each kernel and each thunk (default: ours). Each boots one guest.
# The default kernel, `fast`, is User-Mode Linux; the others run in QEMU. The command runs as the
# guest's root with private temporary folders, and OPTIONS go to `kfdctl run`. Each GoogleTest or TAP
# case in its output is counted.
#
# The test belongs to `make test`, or with FULL to `make test-full`, or with LABEL to
# `make test-TARGET`. A test of `make test` on `fast` or 6.12 with our driver is also added to
# `make test-debug`, on the kernel `debug`, where it counts towards the module's coverage.
#
# A guest in QEMU has two CPUs, or one with ONE_CPU. It takes as many of CTest's jobs, because
# emulated CPUs spin while they wait for each other on a busy host.
function(kfdkit_guest_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "FULL;ONE_CPU" "LABEL;MEMORY;TIMEOUT"
    "COMMAND;KERNELS;THUNKS;OPTIONS")
  if(NOT ARG_KERNELS)
    set(ARG_KERNELS fast)
  endif()
  if(NOT ARG_THUNKS)
    set(ARG_THUNKS ours)
  endif()
  if(NOT ARG_MEMORY)
    set(ARG_MEMORY 2048)
  endif()
  if(NOT ARG_TIMEOUT)
    set(ARG_TIMEOUT 600)
  endif()
  if((fast IN_LIST ARG_KERNELS OR 6.12 IN_LIST ARG_KERNELS) AND NOT TEST ${name}/debug/ours
     AND NOT (ARG_FULL OR ARG_LABEL OR --driver IN_LIST ARG_OPTIONS))
    list(APPEND ARG_KERNELS debug)
  endif()
  foreach(kernel IN LISTS ARG_KERNELS)
    set(cpus 2)
    if(ARG_ONE_CPU OR kernel STREQUAL fast)
      set(cpus 1)
    endif()
    set(guest --kernel ${kernel})
    if(kernel STREQUAL fast)
      set(guest --accel uml)
    endif()
    set(timeout ${ARG_TIMEOUT})
    if(kernel STREQUAL debug)
      math(EXPR timeout "6 * ${timeout}")  # KASAN and lockdep take their time.
    endif()
    if(ARG_LABEL)
      set(label ${ARG_LABEL})
    elseif(kernel STREQUAL debug)
      set(label debug)
    elseif(ARG_FULL)
      set(label full)
    else()
      set(label guest)
    endif()
    set(command ${ARG_COMMAND})
    if(label STREQUAL debug)
      string(REPLACE / - folder ${name})
      list(APPEND guest --share ${KFDKIT_COVERAGE})
      list(PREPEND command ${PROJECT_SOURCE_DIR}/tests/save-coverage ${KFDKIT_COVERAGE}/${folder})
    endif()
    foreach(thunk IN LISTS ARG_THUNKS)
      if(kernel STREQUAL debug AND NOT thunk STREQUAL ours)
        continue()
      endif()
      add_test(NAME ${name}/${kernel}/${thunk}
        COMMAND ${KFDKIT_KFDCTL} run ${guest} --cpus ${cpus} --memory ${ARG_MEMORY} --as-root
                --private --thunk ${thunk} --timeout ${timeout} ${ARG_OPTIONS} -- ${command})
      set_tests_properties(${name}/${kernel}/${thunk} PROPERTIES
        LABELS ${label} PROCESSORS ${cpus} COST ${timeout})  # The longest start first.
    endforeach()
  endforeach()
endfunction()

# kfdkit_bench_program(NAME SOURCE...) builds bench/NAME in the build folder, only for `make bench`.
function(kfdkit_bench_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  add_dependencies(benchmarks ${name})
endfunction()

# kfdkit_bench(NAME COMMAND ... [GUEST [OPTIONS ...]]) adds a command to `make bench`, which runs
# one at a time and shows what it prints. With GUEST it runs under `kfdctl run OPTIONS`, on Debian's
# Linux 6.12, where system calls and threads cost what they do on users' kernels.
function(kfdkit_bench name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "GUEST" "" "COMMAND;OPTIONS")
  if(ARG_GUEST)
    list(PREPEND ARG_COMMAND ${KFDKIT_KFDCTL} run --kernel 6.12 --memory 2048 --as-root --timeout 1200
      ${ARG_OPTIONS} --)
  endif()
  add_test(NAME bench/${name} COMMAND ${ARG_COMMAND})
  set_tests_properties(bench/${name} PROPERTIES LABELS bench RUN_SERIAL TRUE)
endfunction()
