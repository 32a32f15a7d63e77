# SPDX-License-Identifier: MIT
kfdkit_unit_test(engine-test
  SOURCES rig.cpp code_ranges_test.cpp gpu_clock_test.cpp
          occupancy_test.cpp packets_test.cpp sandbox_test.cpp schedule_test.cpp
  LIBRARIES engine_process)
set_target_properties(engine-test PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
