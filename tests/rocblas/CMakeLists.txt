# SPDX-License-Identifier: MIT
# rocBLAS 7, whose kernels are assembly from Tensile. It is only in Debian's experimental suite, so
# `make test-rocblas` makes a system for it first, and the program is built and run in there.
set(root ${KFDKIT_CACHE}/debian-sid)

add_custom_command(OUTPUT gemm_ex
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/in-root ${root}
          g++ -std=c++20 -O2 -Wall -Wextra -Werror -D__HIP_PLATFORM_AMD__
          /mnt${CMAKE_CURRENT_SOURCE_DIR}/gemm_ex.cpp -lrocblas -lamdhip64 -o gemm_ex
  DEPENDS gemm_ex.cpp packages.txt)
add_custom_target(rocblas-tests DEPENDS gemm_ex)

# This ROCr has AMD's thunk built in. The profiles are a sample of the targets that rocBLAS has
# kernels for: one with matrix instructions, one without, and one with waves of 32.
foreach(profile mi210 mi50 w6800)
  kfdkit_guest_test(rocblas/${profile} LABEL rocblas ONE_CPU TIMEOUT 1800 THUNKS system
    OPTIONS --gpu ${profile} --root ${root} COMMAND ./gemm_ex)
endforeach()
