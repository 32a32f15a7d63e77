# SPDX-License-Identifier: MIT
# Builds by itself against the installed libhsakmt of kfdkit, and as a part of kfdkit.
cmake_minimum_required(VERSION 3.25)
project(examples CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(hsakmt-kfdkit 1.0 REQUIRED)
endif()
foreach(name aql dispatch sdma svm)
  add_executable(example-${name} ${name}.cpp)
  target_compile_features(example-${name} PRIVATE cxx_std_20)
  target_link_libraries(example-${name} PRIVATE hsakmt::hsakmt)
  set_target_properties(example-${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)
  if(NOT PROJECT_IS_TOP_LEVEL)
    # The tests choose the thunk.
    set_target_properties(example-${name} PROPERTIES SKIP_BUILD_RPATH ON)
  endif()
endforeach()
