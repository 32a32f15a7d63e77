# SPDX-License-Identifier: MIT
if(NOT KFDKIT_KSELFTEST_DIR)
  return()  # `make test` fetches the harness.
endif()

add_compile_definitions(_GNU_SOURCE)
# The harness's macros leave parameters unused, and compare values of either sign.
add_compile_options(-O0 -Wno-unused-parameter -Wno-sign-compare)
include_directories(SYSTEM ${KFDKIT_KSELFTEST_DIR})
add_library(selftest_utils STATIC render_calls.c utils.c)

set(folder ${PROJECT_BINARY_DIR}/tests/selftests)
foreach(name attach charges contexts core engine execute fail_nth gem_va holds info isolation limits
             memory monitors namesakes options ram random read_only refusals render rings svm svm_vram
             sync userptr users)
  add_executable(selftest-${name} ${name}.c)
  target_link_libraries(selftest-${name} PRIVATE selftest_utils Threads::Threads)
  set_target_properties(selftest-${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
endforeach()

set(run ${CMAKE_CURRENT_SOURCE_DIR}/run ${folder})
set(gpus --gpu mi210 --gpu mi210:vram_mib=32)
set(most OPTIONS ${gpus}
  COMMAND ${run} core memory render userptr svm holds execute isolation namesakes read_only charges
  ram refusals contexts gem_va info monitors rings sync random)
kfdkit_guest_test(selftests KERNELS fast 6.12 ${most})
kfdkit_guest_test(selftests ONE_CPU KERNELS 6.1 ${most})
kfdkit_guest_test(selftests LABEL consumers ONE_CPU KERNELS newest ${most})

# These are millions of calls from one thread, so they leave the other CPU to another guest.
set(limits ONE_CPU TIMEOUT 1200 OPTIONS ${gpus} COMMAND ${folder}/limits)
kfdkit_guest_test(selftests-limits ${limits})
kfdkit_guest_test(selftests-limits FULL KERNELS 6.1 6.12 ${limits})
kfdkit_guest_test(selftests-limits LABEL consumers KERNELS newest ${limits})

kfdkit_guest_test(selftests-svm-vram KERNELS migration debug MEMORY 768
  OPTIONS ${gpus} --env KFDCTL=${KFDKIT_KFDCTL} COMMAND ${folder}/svm_vram)
kfdkit_guest_test(selftests-engine ONE_CPU KERNELS 6.12 OPTIONS --engine none COMMAND ${folder}/engine)
set(users ONE_CPU OPTIONS ${gpus} COMMAND ${folder}/users)
kfdkit_guest_test(selftests-users ${users})
kfdkit_guest_test(selftests-users FULL KERNELS 6.1 6.12 ${users})

# The driver that imports our dma-bufs is a module, so it is built for each kernel before its test.
set(importer ${folder}/importer)
set(attach ONE_CPU OPTIONS ${gpus}
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-importer ${importer} ${folder}/attach -F vgem)
kfdkit_guest_test(selftests-attach ${attach})
kfdkit_guest_test(selftests-attach FULL KERNELS 6.1 6.12 ${attach})
foreach(kernel fast 6.1 6.12 debug)
  set(tree kernels/${kernel})
  if(kernel STREQUAL fast)
    set(tree fast-guest/build)
  endif()
  add_test(NAME selftests-attach/build-for-${kernel} COMMAND ${PROJECT_SOURCE_DIR}/scripts/build-module
    tests/selftests/importer ${PROJECT_BINARY_DIR}/lib/kfdkit/${tree} ${importer} -s)
  get_test_property(selftests-attach/${kernel}/ours LABELS label)
  set_tests_properties(selftests-attach/build-for-${kernel} PROPERTIES
    FIXTURES_SETUP importer-${kernel} LABELS ${label})
  set_tests_properties(selftests-attach/${kernel}/ours PROPERTIES FIXTURES_REQUIRED importer-${kernel})
endforeach()
kfdkit_guest_test(selftests-attach-vgem FULL ONE_CPU KERNELS 6.1 6.12
  COMMAND sh -c "${KFDKIT_KFDCTL} guest modprobe vgem && ${folder}/attach -f vgem")

kfdkit_guest_test(selftests-fail-nth KERNELS debug COMMAND ${folder}/fail_nth)
kfdkit_guest_test(selftests-on-amdgpu FULL ONE_CPU KERNELS 6.12 OPTIONS --driver amdgpu
  COMMAND ${run} core)
kfdkit_guest_test(selftests-million-calls LABEL stress KERNELS debug TIMEOUT 1800
  OPTIONS ${gpus} --env KFD_RANDOM_CALLS=1000000 COMMAND ${folder}/random)
