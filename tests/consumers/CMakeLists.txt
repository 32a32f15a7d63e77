# SPDX-License-Identifier: MIT
# `make test-consumers` runs ./prepare first.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(folders ${PROJECT_BINARY_DIR} ${KFDKIT_CACHE})
set(long LABEL consumers ONE_CPU TIMEOUT 4000)
kfdkit_guest_test(consumers/debian13 ${long} THUNKS ours system COMMAND ${here}/debian13.sh ${folders})
kfdkit_guest_test(consumers/conda ${long} THUNKS auto COMMAND ${here}/conda.sh ${folders})
kfdkit_guest_test(consumers/profiles ${long} THUNKS auto COMMAND ${here}/profiles.sh ${folders})
foreach(runtime debian13 conda)
  kfdkit_guest_test(consumers/doctor-${runtime} ${long} THUNKS auto
    COMMAND ${here}/doctor.sh ${folders} ${runtime})
endforeach()

# `make test-suites` calls suites.sh itself, because a run takes many hours. This tests the script.
kfdkit_gtest(suite-stand-in SOURCES stand_in.cpp)
add_test(NAME consumers/suites-script COMMAND ${here}/suites_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(consumers/suites-script PROPERTIES LABELS guest TIMEOUT 900)
