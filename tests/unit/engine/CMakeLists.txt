# SPDX-License-Identifier: MIT
kfdkit_unit_test(engine-test SOURCES rig.cpp packets_test.cpp schedule_test.cpp LIBRARIES engine)
