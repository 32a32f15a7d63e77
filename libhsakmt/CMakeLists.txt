# SPDX-License-Identifier: MIT
pkg_check_modules(THUNK_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libdrm_amdgpu numa)

# The unit tests link these objects too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(hsakmt_objects OBJECT ${sources})
set_target_properties(hsakmt_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VISIBILITY_INLINES_HIDDEN ON)
kfdkit_unity(hsakmt_objects)
# Most fields of an ioctl's argument are zero, so the designated initialisers omit them.
target_compile_options(hsakmt_objects
  PUBLIC -Wno-missing-field-initializers
  PRIVATE -fno-semantic-interposition)
target_link_libraries(hsakmt_objects PUBLIC PkgConfig::THUNK_LIBRARIES Threads::Threads)

# The library is loaded into programs that have another C++ runtime or none. So it links libstdc++
# statically, and the version script hides those symbols.
add_library(hsakmt SHARED)
target_link_libraries(hsakmt PRIVATE hsakmt_objects)
target_link_options(hsakmt PRIVATE -static-libstdc++
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/abi/libhsakmt.map,--gc-sections,-z,defs,-z,nodelete)
set_target_properties(hsakmt PROPERTIES
  VERSION 1.0.6
  SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/abi/libhsakmt.map)

add_library(hsakmt::hsakmt ALIAS hsakmt)

# libhsakmt.a, for a runtime that embeds its thunk. It has the same API, and is not installed.
add_library(hsakmt_static STATIC)
target_link_libraries(hsakmt_static PRIVATE hsakmt_objects)
set_target_properties(hsakmt_static PROPERTIES
  OUTPUT_NAME hsakmt
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
