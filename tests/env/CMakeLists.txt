# SPDX-License-Identifier: MIT
# Tests that `kfdctl run` behaves like env(1), in each kind of guest.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(build ${PROJECT_BINARY_DIR})

pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
add_executable(env-helper helper.cpp)
target_compile_options(env-helper PRIVATE -O0)
target_link_libraries(env-helper PRIVATE kfdctl_base PkgConfig::SECCOMP)
set_target_properties(env-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${build}/tests)

kfdkit_gtest(file-calls SOURCES file_calls.cpp LIBRARIES kfdctl_base)
kfdkit_gtest(terminal SOURCES terminal.cpp LIBRARIES kfdctl_base)

# Adds the tests for the guest that `kfdctl run OPTIONS` boots.
function(env_tests guest label)
  string(JOIN " " options ${ARGN})
  foreach(name files process)
    add_test(NAME env/${name}/${guest} COMMAND ${here}/${name}.sh ${build})
  endforeach()
  add_test(NAME env/terminal/${guest} COMMAND terminal)
  add_test(NAME env/file-calls/${guest}
    COMMAND ${KFDKIT_KFDCTL} run ${ARGN} --timeout 600 -- $<TARGET_FILE:file-calls>)
  set_tests_properties(
    env/files/${guest} env/process/${guest} env/terminal/${guest} env/file-calls/${guest}
    PROPERTIES LABELS ${label} COST 600 TIMEOUT 3000
    ENVIRONMENT "GUEST=${options};KFDCTL=${KFDKIT_KFDCTL}")
endfunction()

# Few of these need a GPU, and QEMU boots sooner without one.
set(qemu --cpus 1 --memory 1024 --driver none)
env_tests(fast guest --accel uml)
env_tests(6.12 guest --kernel 6.12 ${qemu})
env_tests(6.1 full --kernel 6.1 ${qemu})

# The same programs run directly on the host, which shows that their expected values are right.
add_test(NAME env/file-calls/host COMMAND file-calls)
add_test(NAME env/terminal/host COMMAND terminal)

add_test(NAME env/hosts COMMAND ${here}/hosts.sh ${build})
