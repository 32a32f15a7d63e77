# SPDX-License-Identifier: MIT
kfdkit_gtest(stress LIBRARIES kfdtest_fixture
  SOURCES client.cpp greed.cpp machine.cpp confinement_test.cpp failure_test.cpp load_test.cpp
    neighbour_test.cpp placement_test.cpp pressure_test.cpp)
set_target_properties(stress PROPERTIES SKIP_BUILD_RPATH ON)
kfdkit_unity(stress)

set(guest --memory 1024 --gpu mi210:cus=8 --gpu mi210:cus=8 --env KFDCTL=${KFDKIT_KFDCTL})
set(command $<TARGET_FILE:stress>)
set(most OPTIONS ${guest} COMMAND ${command} --gtest_filter=-HostileNeighbour.*)
kfdkit_guest_test(stress KERNELS 6.12 ${most})
kfdkit_guest_test(stress FULL KERNELS 6.1 ${most})
kfdkit_guest_test(stress/kills LABEL stress KERNELS 6.12 TIMEOUT 3600
  OPTIONS ${guest} --env KFD_KILLS=1000 COMMAND ${command} --gtest_filter=Load.ClientsAreKilled*)
kfdkit_guest_test(stress/soak LABEL stress KERNELS 6.12 TIMEOUT 1800
  OPTIONS ${guest} --env KFD_SOAK_SECONDS=900 COMMAND ${command} --gtest_filter=Load.Soak)

# The first GPU has more VRAM than the guest has RAM, and the second has little.
set(neighbours TIMEOUT 1200
  OPTIONS --gpu mi210 --gpu mi210:vram_mib=128:cus=8 --env KFDCTL=${KFDKIT_KFDCTL}
          --env HIP_PROGRAM=${PROJECT_BINARY_DIR}/tests/workloads/on_request
  COMMAND ${command})
set(migrating HostileNeighbour.FillsVram*)
set(others --gtest_filter=HostileNeighbour.*-${migrating})
kfdkit_guest_test(hostile-neighbour ${neighbours} ${others})
kfdkit_guest_test(hostile-neighbour FULL KERNELS 6.1 6.12 ${neighbours} ${others})
kfdkit_guest_test(hostile-neighbour-vram KERNELS migration debug ${neighbours}
  --gtest_filter=${migrating})
