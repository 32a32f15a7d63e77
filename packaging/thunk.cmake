# SPDX-License-Identifier: MIT
# Installs each form of the thunk, with its headers and the files by which pkg-config and CMake find it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Relative to the prefix, even if a packager names them in full.
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX}/ ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH headers ${CMAKE_INSTALL_PREFIX}/ ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# In a folder that the dynamic loader searches by default, our thunk would replace the system's for
# programs on real GPUs too. Under those prefixes it goes into a subfolder, and programs get it from
# `kfdctl run` or through their run path.
set(libraries ${libdir})
if(CMAKE_INSTALL_PREFIX MATCHES "^(/usr|/usr/local|)/?$")
  string(APPEND libraries /kfdkit)
  string(APPEND headers /kfdkit)
endif()

set(include_folders ${headers} ${headers}/hsakmt)  # ROCm 5 includes them without their folder.
install(TARGETS hsakmt EXPORT shared DESTINATION ${libraries} INCLUDES DESTINATION ${include_folders})
install(TARGETS hsakmt_static EXPORT static DESTINATION ${libraries}
  INCLUDES DESTINATION ${include_folders})
install(TARGETS dtif kfdkit-thunk-check DESTINATION ${libraries})
install(DIRECTORY ../include/hsakmt DESTINATION ${headers})

# kfdctl, kfdtest and LD_LIBRARY_PATH use lib/kfdkit, which is the same on every distribution.
if(NOT libraries STREQUAL lib/kfdkit)
  foreach(library libhsakmt.so.1 libdtif.so)
    file(RELATIVE_PATH target /lib/kfdkit /${libraries}/${library})
    file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${library} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library} DESTINATION lib/kfdkit)
  endforeach()
endif()

get_target_property(thunk_version hsakmt VERSION)

# Installs the files that publish the thunk as NAME for CMake and as libNAME for pkg-config, in the
# library folder FOLDER.
function(describe_thunk name folder)
  file(RELATIVE_PATH to_prefix /${folder}/pkgconfig /)
  string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
  configure_file(libhsakmt.pc.in lib${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.pc DESTINATION ${folder}/pkgconfig)

  set(version_file ${CMAKE_CURRENT_BINARY_DIR}/${name}-config-version.cmake)
  write_basic_package_version_file(${version_file} VERSION ${thunk_version}
    COMPATIBILITY SameMajorVersion)
  install(FILES ${version_file} DESTINATION ${folder}/cmake/${name})
  install(FILES hsakmt-config.cmake DESTINATION ${folder}/cmake/${name} RENAME ${name}-config.cmake)
  install(EXPORT shared NAMESPACE hsakmt:: DESTINATION ${folder}/cmake/${name})
  install(EXPORT static NAMESPACE hsakmt:: DESTINATION ${folder}/cmake/${name})
endfunction()

describe_thunk(hsakmt-kfdkit ${libdir})
describe_thunk(hsakmt ${libraries})  # AMD's name, for projects that are to be built unchanged.
