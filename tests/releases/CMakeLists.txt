# SPDX-License-Identifier: MIT
# What `make test` can check of ROCm after 5.2, without root: ./fetch unpacks those releases, and the
# programs are the ones built for Debian 12. tests/consumers builds its own, with Debian 13's compiler.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(build ${PROJECT_BINARY_DIR})
set(two_gpus --gpu mi210 --gpu mi210)
include(../workloads/Workloads.cmake)
set(run_workloads ${here}/../workloads/run-workloads ${build}/tests/workloads)
set(workloads vector_add ${shaders} ${sharing} ${svm})
list(REMOVE_ITEM workloads textures)  # After 5.2, HIP renamed the symbols of its calls for surfaces.

set(debian13 LABEL guest OPTIONS
  --root ${KFDKIT_CACHE}/debian13-runtime --share ${PROJECT_SOURCE_DIR} --share ${build})
kfdkit_guest_test(releases/debian13 THUNKS ours ${debian13} ${two_gpus}
  COMMAND ${run_workloads} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libhsakmt.so.1 ${workloads})
kfdkit_guest_test(releases/debian13 THUNKS system ${debian13} ${two_gpus}
  COMMAND ${run_workloads} /usr/lib/x86_64-linux-gnu/libhsakmt.so.1 ${workloads})
kfdkit_guest_test(releases/debian13-monitors ${debian13} COMMAND ${here}/../gpus/monitors.sh ${build})
kfdkit_guest_test(releases/debian13-graphics ${debian13} --gpu w6800 --gpu rx580 --gpu mi210
  COMMAND ${here}/../gpus/graphics.sh ${build})

set(with_conda ${here}/with-conda ${KFDKIT_CACHE}/conda)
kfdkit_guest_test(releases/conda LABEL guest THUNKS auto OPTIONS ${two_gpus}
  COMMAND ${with_conda} ${run_workloads} built-in ${workloads})
add_test(NAME releases/conda-headers
  COMMAND ${with_conda} ${here}/../unit/thunk/headers.sh ${KFDKIT_CACHE}/conda/include/hsakmt 603)
set_tests_properties(releases/conda-headers PROPERTIES LABELS unit ENVIRONMENT CLANG=${GPU_CLANG})
