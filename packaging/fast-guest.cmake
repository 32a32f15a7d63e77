# SPDX-License-Identifier: MIT
# Runs at install time, and installs the fast guest if the build folder ${build} has one.
set(guest ${build}/lib/kfdkit/fast-guest)
if(NOT EXISTS ${guest}/release)
  message(STATUS "Not installing the fast guest: 'make fast-guest' builds it")
  return()
endif()

set(libraries ${CMAKE_INSTALL_PREFIX}/lib/kfdkit)
file(STRINGS ${guest}/release release)
file(INSTALL ${guest}/linux DESTINATION ${libraries}/fast-guest TYPE PROGRAM)
file(INSTALL ${guest}/release DESTINATION ${libraries}/fast-guest)
file(INSTALL ${build}/lib/kfdkit/modules/${release}/kfdkit_amdgpu.ko
  DESTINATION ${libraries}/modules/${release})

# The kernel is under the GPL, so it comes with the versions of its sources and all that we add.
set(notes ${CMAKE_INSTALL_PREFIX}/share/doc/kfdkit-fast-guest)
file(INSTALL ${guest}/built-using DESTINATION ${notes})
file(INSTALL ${guest}/copyright DESTINATION ${notes} RENAME copyright.linux)
file(INSTALL ${checkout}/guest DESTINATION ${notes}/source)
foreach(script build-fast-guest debian-lib.sh kernel-lib.sh lib.sh)
  file(INSTALL ${checkout}/scripts/${script} DESTINATION ${notes}/source/scripts
    USE_SOURCE_PERMISSIONS)
endforeach()
