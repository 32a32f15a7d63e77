# SPDX-License-Identifier: MIT
# What `make install` adds to the programs.
include(CMakePackageConfigHelpers)

# Where the loader searches by itself, our thunk would take the place of the system's for programs
# on real GPUs too. There it goes aside, and programs get it from `kfdctl run` or by a run path.
set(libraries lib)
set(headers include)
if(CMAKE_INSTALL_PREFIX MATCHES "^(/usr|/usr/local|)/?$")
  set(libraries lib/kfdkit)
  set(headers include/kfdkit)
endif()
set(settings etc)
if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
  set(settings /etc)
endif()

install(TARGETS hsakmt EXPORT hsakmt DESTINATION ${libraries}
  INCLUDES DESTINATION ${headers} ${headers}/hsakmt)  # ROCm 5 includes them without their folder.
install(DIRECTORY ../include/hsakmt DESTINATION ${headers})
install(EXPORT hsakmt NAMESPACE hsakmt:: FILE hsakmt-config.cmake DESTINATION lib/cmake/hsakmt)
get_target_property(thunk_version hsakmt VERSION)
write_basic_package_version_file(hsakmt-config-version.cmake VERSION ${thunk_version}
  COMPATIBILITY SameMajorVersion)

foreach(file libhsakmt.pc kfdkit.service kfd-engined.service)
  configure_file(${file}.in ${file} @ONLY)
endforeach()
set(made ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${made}/hsakmt-config-version.cmake DESTINATION lib/cmake/hsakmt)
install(FILES ${made}/libhsakmt.pc DESTINATION lib/pkgconfig)
install(FILES ${made}/kfdkit.service ${made}/kfd-engined.service DESTINATION lib/systemd/system)
install(FILES 72-kfdkit.rules DESTINATION lib/udev/rules.d)
install(FILES kfdctl.bash RENAME kfdctl DESTINATION share/bash-completion/completions)
install(FILES man/kfdctl.1 man/kfdtest.1 DESTINATION share/man/man1)
install(FILES man/kfdkit-gpus.conf.5 DESTINATION share/man/man5)
install(FILES man/kfd-engined.8 DESTINATION share/man/man8)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/kfdkit)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/kfdkit)

# A file that the user has edited is neither replaced nor, by `make uninstall`, removed.
cmake_path(ABSOLUTE_PATH settings BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
install(CODE "
  execute_process(RESULT_VARIABLE differs OUTPUT_QUIET ERROR_QUIET COMMAND cmp
    \"${CMAKE_CURRENT_SOURCE_DIR}/gpus.conf\" \"\$ENV{DESTDIR}${settings}/kfdkit/gpus.conf\")
  if(NOT differs EQUAL 1)
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/gpus.conf\" DESTINATION \"${settings}/kfdkit\")
  endif()")

set(source src/kfdkit-${PROJECT_VERSION})
install(FILES ../dkms.conf DESTINATION ${source})
install(DIRECTORY ../kernel DESTINATION ${source} FILES_MATCHING REGEX "/(Kbuild|[^/]*[.](c|h|sh))$")
install(DIRECTORY ../include/kfdkit ../include/uapi DESTINATION ${source}/include)
install(PROGRAMS ../scripts/build-module ../scripts/fetch-kernel DESTINATION ${source}/scripts)
install(FILES ../scripts/lib.sh DESTINATION ${source}/scripts)

install(CODE "
  set(build \"${PROJECT_BINARY_DIR}\")
  set(checkout \"${PROJECT_SOURCE_DIR}\")")
install(SCRIPT fast-guest.cmake)
