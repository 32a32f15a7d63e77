# SPDX-License-Identifier: MIT
kfdkit_bench(machine COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/describe.sh ${CMAKE_CXX_COMPILER} ${GPU_CLANG})
