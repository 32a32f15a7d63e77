# SPDX-License-Identifier: MIT
add_subdirectory(support)

add_library(kfdtest_fixture STATIC fixture.cpp)
target_compile_options(kfdtest_fixture PRIVATE ${KFDKIT_QUICK_BUILD})
target_link_libraries(kfdtest_fixture PUBLIC kfdtest_support GTest::gtest)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/fixture.cpp)
pkg_check_modules(DRM_AMDGPU REQUIRED IMPORTED_TARGET libdrm libdrm_amdgpu)
kfdkit_gtest(kfdtest SOURCES ${sources} LIBRARIES kfdtest_fixture PkgConfig::DRM_AMDGPU)
# LD_LIBRARY_PATH chooses the libhsakmt to test. Without that variable, an installed kfdtest finds
# ours in lib/kfdkit. A build folder has no libhsakmt there, so its kfdtest gets the system's.
set_target_properties(kfdtest PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib/kfdkit)
# Binding is lazy even in a hardened build, because the thunk of ROCm 5 lacks the newer calls.
target_link_options(kfdtest PRIVATE LINKER:--enable-new-dtags,-z,lazy)
kfdkit_unity(kfdtest kfdtest_support)
install(TARGETS kfdtest)

set(gpus --gpu mi210 --gpu mi210:vram_mib=256:hive=1 --gpu mi210:vram_mib=32:hive=1:cus=2
         --env KFDCTL=${KFDKIT_KFDCTL})
set(command $<TARGET_FILE:kfdtest>)
set(numa OPTIONS ${gpus} --numa 2 COMMAND ${command})
kfdkit_guest_test(kfdtest KERNELS 6.12 THUNKS ours ${numa})
kfdkit_guest_test(kfdtest KERNELS fast THUNKS ours system OPTIONS ${gpus} COMMAND ${command})
# Only this kernel has DEVICE_PRIVATE, without which shared memory never moves to VRAM.
kfdkit_guest_test(kfdtest KERNELS migration OPTIONS ${gpus} COMMAND ${command} --gtest_filter=Svm*)
kfdkit_guest_test(kfdtest ONE_CPU KERNELS 6.1 THUNKS system OPTIONS ${gpus} COMMAND ${command})
kfdkit_guest_test(kfdtest FULL KERNELS 6.1 THUNKS ours ${numa})
kfdkit_guest_test(kfdtest FULL KERNELS 6.12 THUNKS system ${numa})
kfdkit_guest_test(kfdtest LABEL consumers KERNELS newest ${numa})

kfdkit_guest_test(kfdtest-verdict OPTIONS --env KFDCTL=${KFDKIT_KFDCTL}
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/verdict.sh ${command})

foreach(profile IN LISTS KFDKIT_PROFILES)
  kfdkit_guest_test(kfdtest-preemption-${profile} KERNELS fast OPTIONS --gpu ${profile}
    COMMAND ${command} --gtest_filter=WaveState.*)
endforeach()

string(REPEAT "--gpu;mi210;" 6 eight_gpus)
list(APPEND eight_gpus --gpu mi50 --gpu w6800)  # Two more layouts of the save area.
kfdkit_guest_test(kfdtest-eight-gpus OPTIONS ${eight_gpus}
  COMMAND ${command} --gtest_filter=Topology.*:Peers.*:WaveState.*)

# With one CPU, QEMU runs an atomic operation as a read and then a write, and each can fault.
kfdkit_guest_test(kfdtest-one-cpu ONE_CPU KERNELS 6.12
  COMMAND ${command} --gtest_filter=SvmMirror.AWrite*)
