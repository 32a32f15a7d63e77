# SPDX-License-Identifier: MIT
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME install/prefix COMMAND ${here}/prefix.sh ${PROJECT_BINARY_DIR})
foreach(name clone packages)
  add_test(NAME install/${name} COMMAND ${here}/${name}.sh ${PROJECT_BINARY_DIR} ${KFDKIT_CACHE})
  set_tests_properties(install/${name} PROPERTIES LABELS install TIMEOUT 7200)
endforeach()
# Installing configures the build folder for another prefix.
set_tests_properties(install/prefix install/packages PROPERTIES RESOURCE_LOCK prefix)
