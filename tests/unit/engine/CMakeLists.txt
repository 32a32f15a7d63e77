# SPDX-License-Identifier: MIT
kfdkit_unit_test(engine-test
  SOURCES rig.cpp code_ranges_test.cpp gpu_clock_test.cpp
          occupancy_test.cpp packets_test.cpp sandbox_test.cpp schedule_test.cpp
  LIBRARIES engine_process)
kfdkit_unity(engine-test)
