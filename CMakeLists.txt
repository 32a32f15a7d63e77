# SPDX-License-Identifier: MIT
cmake_minimum_required(VERSION 3.25)
project(kfdkit VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
option(BUILD_TESTING "Build the tests and benchmarks, and not only what is installed" ON)
include(cmake/Compiler.cmake)
include_directories(${PROJECT_SOURCE_DIR} include include/uapi)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# <linux/kfd_ioctl.h> includes <drm/drm.h>, which Debian ships only in libdrm's folder.
pkg_get_variable(drm_prefix libdrm includedir)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${drm_prefix}/libdrm ${PROJECT_BINARY_DIR}/include/drm SYMBOLIC)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)

enable_testing()
include(cmake/Testing.cmake)
include(tests/profiles/Profiles.cmake)
add_custom_target(full)  # The programs that only `make test-full` needs.
add_custom_target(benchmarks)

set(KFDKIT_PARTS "" CACHE STRING "Directories to build; empty means all")
if(NOT KFDKIT_PARTS AND NOT BUILD_TESTING)
  set(KFDKIT_PARTS libhsakmt engine/memory engine/isa engine tools/kfdctl tests/kfdtest packaging)
elseif(NOT KFDKIT_PARTS)
  set(KFDKIT_PARTS
    libhsakmt
    engine/memory
    engine/isa
    engine
    tools/isa-survey
    tests/unit/isa
    bench/machine
    bench/isa
    tools/kfdctl
    tests/kfdtest
    tests/unit/engine
    tests/unit/kfdctl
    tests/unit/targets
    tests/unit/thunk
    tests/thunk
    tests/selftests
    tests/stress
    tests/system
    tests/env
    tests/runs
    tests/gpus
    tests/workloads
    tests/fast_guest
    tests/libraries
    tests/fuzz
    bench/queues
    bench/thunk
    bench/svm
    bench/guest
    examples
    tests/releases
    tests/consumers
    tests/rocm7
    tests/install
    packaging
  )
endif()
foreach(part IN LISTS KFDKIT_PARTS)
  add_subdirectory(${part} parts/${part})  # Leaves tests/ to the test programs.
endforeach()
