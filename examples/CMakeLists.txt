# SPDX-License-Identifier: MIT
# Builds by itself against the installed libhsakmt of kfdkit, and as a part of kfdkit.
cmake_minimum_required(VERSION 3.25)
project(dispatch CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(hsakmt-kfdkit 1.0 REQUIRED)
endif()
add_executable(dispatch dispatch.cpp)
target_compile_features(dispatch PRIVATE cxx_std_20)
target_link_libraries(dispatch PRIVATE hsakmt::hsakmt)
set_target_properties(dispatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)
