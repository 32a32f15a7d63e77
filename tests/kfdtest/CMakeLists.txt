# SPDX-License-Identifier: MIT
add_subdirectory(support)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pkg_check_modules(DRM_AMDGPU REQUIRED IMPORTED_TARGET libdrm_amdgpu)
kfdkit_gtest(kfdtest SOURCES ${sources} LIBRARIES kfdtest_support PkgConfig::DRM_AMDGPU)
# Which libhsakmt is tested is left to the loader.
set_target_properties(kfdtest PROPERTIES SKIP_BUILD_RPATH ON)
install(TARGETS kfdtest)
