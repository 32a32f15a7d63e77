# SPDX-License-Identifier: MIT
# Reads include/kfdkit/gpu_profiles.h, so that no test needs a list of profiles or targets. Sets:
#   KFDKIT_PROFILES             the profiles' names, the default first
#   KFDKIT_TARGETS              their targets, each once
#   KFDKIT_<profile>_TARGET, KFDKIT_<profile>_DIES and KFDKIT_<profile>_FEATURES (see print.cpp)
# Tests in shell read the same from tests/profiles.txt in the build folder.
block(PROPAGATE profile_table)
  set(headers ${PROJECT_SOURCE_DIR}/include)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/print.cpp
    ${headers}/kfdkit/gpu_profiles.h ${headers}/kfdkit/gpu_targets.h)
  try_run(status compiled SOURCES ${CMAKE_CURRENT_LIST_DIR}/print.cpp NO_CACHE
    CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${headers}
    COMPILE_OUTPUT_VARIABLE errors RUN_OUTPUT_VARIABLE profile_table)
  if(NOT compiled)
    message(FATAL_ERROR "The table of profiles does not compile:\n${errors}")
  elseif(NOT status EQUAL 0)
    message(FATAL_ERROR "${profile_table}")
  endif()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/tests/profiles.txt CONTENT "${profile_table}")
endblock()

string(REGEX MATCHALL "[^\n]+" profile_table "${profile_table}")
set(KFDKIT_PROFILES "")
set(KFDKIT_TARGETS "")
foreach(row IN LISTS profile_table)
  string(REPLACE " " ";" row "${row}")
  list(POP_FRONT row profile)
  list(POP_FRONT row KFDKIT_${profile}_TARGET KFDKIT_${profile}_DIES)
  set(KFDKIT_${profile}_FEATURES ${row})
  list(APPEND KFDKIT_PROFILES ${profile})
  list(APPEND KFDKIT_TARGETS ${KFDKIT_${profile}_TARGET})
endforeach()
list(REMOVE_DUPLICATES KFDKIT_TARGETS)
unset(profile)
unset(profile_table)
