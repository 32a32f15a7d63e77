# SPDX-License-Identifier: MIT
# Needs tests/workloads, for hipcc.
kfdkit_gtest(fast-guest-test SOURCES cpu_test.cpp memory_test.cpp)
kfdkit_unity(fast-guest-test)

function(fast_guest_test name)
  add_test(NAME fast-guest/${name} COMMAND ${ARGN})
  set_tests_properties(fast-guest/${name} PROPERTIES LABELS guest TIMEOUT 900)
endfunction()

# User-Mode Linux catches system calls with a seccomp filter, or else with ptrace.
set(run ${KFDKIT_KFDCTL} run --vm --accel uml --timeout 600)
fast_guest_test(seccomp ${run} --kernel-arg seccomp=on -- $<TARGET_FILE:fast-guest-test>)
fast_guest_test(ptrace ${run} --kernel-arg seccomp=off -- $<TARGET_FILE:fast-guest-test>)
fast_guest_test(host ${CMAKE_CURRENT_SOURCE_DIR}/host.sh ${PROJECT_BINARY_DIR})
set_tests_properties(fast-guest/host PROPERTIES RUN_SERIAL ON)  # a case needs an idle CPU
fast_guest_test(cache ${CMAKE_CURRENT_SOURCE_DIR}/cache.sh ${PROJECT_BINARY_DIR})

if(HIPCC)
  set(folder ${PROJECT_BINARY_DIR}/tests)
  add_custom_command(OUTPUT ${folder}/hand_over
    COMMAND ${HIPCC} -std=c++17 ${KFDKIT_WARNINGS} --offload-arch=gfx90a
            ${CMAKE_CURRENT_SOURCE_DIR}/hand_over.hip -o ${folder}/hand_over
    DEPENDS hand_over.hip ../workloads/check.h
    COMMENT "Building HIP program hand_over")
  add_custom_target(hand-over ALL DEPENDS ${folder}/hand_over)
  fast_guest_test(hand-over ${run} -- ${folder}/hand_over)
endif()
