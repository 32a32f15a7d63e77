# SPDX-License-Identifier: MIT
set(here ${CMAKE_CURRENT_SOURCE_DIR})
foreach(name layouts prefix set_up)
  add_test(NAME install/${name} COMMAND ${here}/${name}.sh ${PROJECT_BINARY_DIR})
endforeach()
foreach(name deb from_source packages rpm)
  add_test(NAME install/${name} COMMAND ${here}/${name}.sh ${PROJECT_BINARY_DIR} ${KFDKIT_CACHE})
  set_tests_properties(install/${name} PROPERTIES LABELS install TIMEOUT 7200)
endforeach()
# Each of these installs from the build folder, which writes to it.
set_tests_properties(install/from_source install/layouts install/prefix PROPERTIES RESOURCE_LOCK prefix)
set_tests_properties(install/deb PROPERTIES FIXTURES_SETUP debs)
set_tests_properties(install/packages install/rpm PROPERTIES FIXTURES_REQUIRED debs)

# These run in the systems that dkms-prepare makes, where this machine's files are under /mnt.
file(REAL_PATH ${KFDKIT_CACHE} cache)  # An absolute link would not work there.
set(in_system ${here}/dkms-root ${cache})
add_test(NAME install/secure_boot COMMAND ${in_system} bookworm /mnt${here}/secure_boot.sh)
set_tests_properties(install/secure_boot PROPERTIES LABELS install TIMEOUT 3600)
foreach(suite bullseye bookworm trixie)
  add_test(NAME dkms/conf/${suite}
    COMMAND ${in_system} bookworm /mnt${here}/dkms.sh /mnt${cache}/dkms-${suite})
  add_test(NAME dkms/kernels/${suite} COMMAND ${in_system} ${suite} /mnt${here}/kernels.sh)
  set_tests_properties(dkms/conf/${suite} dkms/kernels/${suite} PROPERTIES LABELS dkms TIMEOUT 3600)
endforeach()
