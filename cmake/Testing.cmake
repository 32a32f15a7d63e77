# SPDX-License-Identifier: MIT
find_package(GTest REQUIRED)
include(GoogleTest)

# kfdkit_gtest(NAME SOURCES ... [LIBRARIES ...]) builds tests/NAME in the build folder.
# Test code is not optimised, because that halves the time it takes to compile.
function(kfdkit_gtest name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# kfdkit_unit_test() takes the same arguments, for a test that CTest runs on the host.
function(kfdkit_unit_test name)
  kfdkit_gtest(${name} ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)
endfunction()
