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

# The presets in CMakePresets.json turn these on.
option(KFDKIT_WERROR "Make warnings errors" OFF)
option(KFDKIT_UNITY "Compile the sources of a target as one translation unit" OFF)
option(KFDKIT_UNOPTIMISED_TOOLS "Compile the tests and most of kfdctl with -O0" OFF)

# The compile options for code that mostly waits, and whose templates take long to optimise.
set(KFDKIT_QUICK_BUILD "")
if(KFDKIT_UNOPTIMISED_TOOLS)
  set(KFDKIT_QUICK_BUILD -O0)
endif()

set(KFDKIT_WARNINGS -Wall -Wextra)
if(KFDKIT_WERROR)
  list(APPEND KFDKIT_WARNINGS -Werror)
endif()
add_compile_options(${KFDKIT_WARNINGS})

# kfdkit_unity(TARGET... [GROUPS]) makes unity builds of the targets if KFDKIT_UNITY is on. Parsing
# headers takes most of the time of the compiler and of clang-tidy, and a unity build parses them
# once. With GROUPS, each value of the sources' UNITY_GROUP property gets its own translation unit.
function(kfdkit_unity)
  cmake_parse_arguments(ARG "GROUPS" "" "" ${ARGN})
  set_target_properties(${ARG_UNPARSED_ARGUMENTS} PROPERTIES
    UNITY_BUILD ${KFDKIT_UNITY} UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  if(ARG_GROUPS)
    set_target_properties(${ARG_UNPARSED_ARGUMENTS} PROPERTIES UNITY_BUILD_MODE GROUP)
  endif()
endfunction()

include(CheckPIESupported)
check_pie_supported(LANGUAGES CXX)  # Without this, CMAKE_POSITION_INDEPENDENT_CODE links no PIE.
