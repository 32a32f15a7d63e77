# SPDX-License-Identifier: MIT
# What `make install` adds to the programs.
include(thunk.cmake)

set(settings etc)
if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
  set(settings /etc)
endif()

foreach(file kfdkit.service kfd-engined.service)
  configure_file(${file}.in ${file} @ONLY)
endforeach()
set(made ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${made}/kfdkit.service ${made}/kfd-engined.service DESTINATION lib/systemd/system)
install(FILES 72-kfdkit.rules DESTINATION lib/udev/rules.d)
install(FILES kfdctl.bash RENAME kfdctl DESTINATION share/bash-completion/completions)
install(FILES man/kfdctl.1 man/kfdtest.1 DESTINATION share/man/man1)
install(FILES man/kfdkit-gpus.conf.5 DESTINATION share/man/man5)
install(FILES man/kfd-engined.8 DESTINATION share/man/man8)

# A file that the user has edited is neither replaced nor, by `make uninstall`, removed.
cmake_path(ABSOLUTE_PATH settings BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
install(CODE "
  execute_process(RESULT_VARIABLE differs OUTPUT_QUIET ERROR_QUIET COMMAND cmp
    \"${CMAKE_CURRENT_SOURCE_DIR}/gpus.conf\" \"\$ENV{DESTDIR}${settings}/kfdkit/gpus.conf\")
  if(NOT differs EQUAL 1)
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/gpus.conf\" DESTINATION \"${settings}/kfdkit\")
  endif()")

# DKMS and kfdctl each get the module's source, so that guests in QEMU need no DKMS package.
set(for_dkms src/kfdkit-${PROJECT_VERSION})
set(for_guests share/kfdkit)
file(GLOB kernel_scripts CONFIGURE_DEPENDS ../kernel/compat/*.sh)
foreach(source ${for_dkms} ${for_guests})
  install(DIRECTORY ../kernel DESTINATION ${source}
    FILES_MATCHING REGEX "/(Kbuild|[^/]*[.][ch])$")
  install(PROGRAMS ${kernel_scripts} DESTINATION ${source}/kernel/compat)
  install(DIRECTORY ../include/kfdkit ../include/uapi DESTINATION ${source}/include)
endforeach()
install(FILES ../dkms.conf DESTINATION ${for_dkms})
install(PROGRAMS ../scripts/build-module ../scripts/fetch-kernel DESTINATION ${for_guests}/scripts)
install(FILES ../scripts/debian-lib.sh ../scripts/lib.sh DESTINATION ${for_guests}/scripts)

install(CODE "
  set(build \"${PROJECT_BINARY_DIR}\")
  set(checkout \"${PROJECT_SOURCE_DIR}\")")
install(SCRIPT manual.cmake)
install(SCRIPT fast-guest.cmake)
