# SPDX-License-Identifier: MIT
pkg_check_modules(THUNK_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libdrm_amdgpu numa)

# What every source of the thunk is compiled with. Inside, structures have the newest layout.
add_library(hsakmt_inside INTERFACE)
target_compile_definitions(hsakmt_inside INTERFACE HSAKMT_ROCM_RELEASE=702)
# Most fields of an ioctl's argument are zero, so the designated initialisers omit them.
target_compile_options(hsakmt_inside INTERFACE -Wno-missing-field-initializers)
target_link_libraries(hsakmt_inside INTERFACE PkgConfig::THUNK_LIBRARIES Threads::Threads)

function(thunk_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    VISIBILITY_INLINES_HIDDEN ON)
  kfdkit_unity(${name})
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-plt)
  target_link_libraries(${name} PUBLIC hsakmt_inside)
endfunction()

# Each library is the core and one layer. The unit tests link these objects too.
file(GLOB_RECURSE core CONFIGURE_DEPENDS *.cpp)
list(FILTER core EXCLUDE REGEX "/(abi/rocm5|check/[^/]*|dtif/[^/]*)[.]cpp$")
thunk_objects(hsakmt_objects ${core})
thunk_objects(hsakmt_rocm5_layer abi/rocm5.cpp)
thunk_objects(hsakmt_dtif_layer dtif/exports.cpp dtif/interrupt_switch.cpp dtif/rocr.cpp)

# These libraries are loaded into programs that have another C++ runtime or none. So they link
# libstdc++ statically, and the version script hides those symbols.
function(shared_thunk name layer version_script)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE hsakmt_objects ${layer} ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE -static-libstdc++
    LINKER:--version-script=${version_script},--gc-sections,-z,defs,-z,nodelete)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${version_script})
endfunction()

# For ROCm 5.2 to 6.2.
shared_thunk(hsakmt hsakmt_rocm5_layer ${CMAKE_CURRENT_SOURCE_DIR}/abi/libhsakmt.map)
set_target_properties(hsakmt PROPERTIES VERSION 1.0.6 SOVERSION 1)
add_library(hsakmt::hsakmt ALIAS hsakmt)

# For ROCm 7, which asks for it by the name libdtif.so.
shared_thunk(dtif hsakmt_dtif_layer ${CMAKE_CURRENT_SOURCE_DIR}/dtif/libdtif.map)

# For a runtime that embeds its thunk, of any release.
add_library(hsakmt_static STATIC $<TARGET_OBJECTS:hsakmt_objects> $<TARGET_OBJECTS:hsakmt_rocm5_layer>)
target_link_libraries(hsakmt_static INTERFACE drm_amdgpu numa pthread stdc++)
set_target_properties(hsakmt_static PROPERTIES
  EXPORT_NAME hsakmt
  OUTPUT_NAME hsakmt
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(kfdkit-thunk-check MODULE check/check.cpp)
target_link_libraries(kfdkit-thunk-check PRIVATE ${CMAKE_DL_LIBS})
target_link_options(kfdkit-thunk-check PRIVATE LINKER:--as-needed,-z,defs)

# `kfdctl run --thunk ours` needs all three, so whoever builds `hsakmt` gets them.
add_dependencies(hsakmt dtif kfdkit-thunk-check)
