# SPDX-License-Identifier: MIT
# Checks the compiler, and chooses its warnings and optimisation.
# Clang before 16 cannot compile the ranges of libstdc++.
foreach(pair "GNU;12" "Clang;16")
  list(POP_FRONT pair name least)
  if(CMAKE_CXX_COMPILER_ID STREQUAL name AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS least)
    message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}, and kfdkit "
      "needs g++ 12 or clang 16. Set CXX to a newer one, and remove ${PROJECT_BINARY_DIR}.")
  endif()
endforeach()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# A packager leaves out the tests, or brings flags. Any other build is taken for a developer's.
set(for_developer OFF)
if(BUILD_TESTING AND NOT CMAKE_CXX_FLAGS)
  set(for_developer ON)
endif()

# For code that mostly waits, and whose templates take long to optimise.
set(KFDKIT_QUICK_BUILD "")
if(for_developer)
  set(KFDKIT_QUICK_BUILD -O0)
endif()

# Other compilers and flags have other warnings, which must not stop a user's build.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} --version OUTPUT_VARIABLE banner)
set(tested OFF)
if(for_developer AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND banner MATCHES "[(]Debian (12|14)[.]")
  set(tested ON)
endif()
option(KFDKIT_WERROR "Make warnings errors" ${tested})
set(KFDKIT_WARNINGS -Wall -Wextra)
if(KFDKIT_WERROR)
  list(APPEND KFDKIT_WARNINGS -Werror)
endif()
add_compile_options(${KFDKIT_WARNINGS})

include(CheckPIESupported)
check_pie_supported(LANGUAGES CXX)  # Without this, CMAKE_POSITION_INDEPENDENT_CODE links no PIE.
