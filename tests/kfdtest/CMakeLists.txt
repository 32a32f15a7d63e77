# SPDX-License-Identifier: MIT
add_subdirectory(support)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pkg_check_modules(DRM_AMDGPU REQUIRED IMPORTED_TARGET libdrm_amdgpu)
kfdkit_gtest(kfdtest SOURCES ${sources} LIBRARIES kfdtest_support PkgConfig::DRM_AMDGPU)
# Which libhsakmt is tested is left to the loader.
set_target_properties(kfdtest PROPERTIES SKIP_BUILD_RPATH ON)
install(TARGETS kfdtest)

set(gpus --gpu mi210 --gpu mi210:vram_mib=256)
set(command $<TARGET_FILE:kfdtest>)
kfdkit_guest_test(kfdtest KERNELS 6.12 debug THUNKS ours OPTIONS ${gpus} COMMAND ${command})
kfdkit_guest_test(kfdtest KERNELS 6.1 THUNKS system OPTIONS ${gpus} COMMAND ${command})
kfdkit_guest_test(kfdtest FULL KERNELS 6.1 THUNKS ours OPTIONS ${gpus} COMMAND ${command})
kfdkit_guest_test(kfdtest FULL KERNELS 6.12 THUNKS system OPTIONS ${gpus} COMMAND ${command})
