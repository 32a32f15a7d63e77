# SPDX-License-Identifier: MIT
find_package(CLI11 REQUIRED)
pkg_check_modules(SANDBOX REQUIRED IMPORTED_TARGET libcap libseccomp)

# All but the shader core, so that tests can bring their own.
add_library(engine STATIC
  base/thread_pool.cpp
  driver/device.cpp
  packets/aql.cpp
  packets/aql_signal.cpp
  packets/copier.cpp
  packets/describe.cpp
  packets/job_buffers.cpp
  packets/kernel_name.cpp
  packets/pm4.cpp
  packets/ring.cpp
  packets/sdma.cpp
  queue/gpu_clock.cpp
  queue/monitor.cpp
  queue/progress.cpp
  queue/queue.cpp
  schedule/occupancy.cpp
  schedule/resident_set.cpp
  schedule/save_area.cpp
  schedule/scheduler.cpp
  schedule/workgroup_dispatcher.cpp
  serve.cpp
)
target_link_libraries(engine PUBLIC engine_memory)

add_library(engine_process STATIC
  process/placement.cpp process/sandbox.cpp process/supervisor.cpp process/worker_process.cpp
  process/workers.cpp)
target_link_libraries(engine_process PUBLIC engine engine_isa PRIVATE PkgConfig::SANDBOX)

kfdkit_unity(engine engine_process)

add_executable(kfd-engined process/main.cpp)
set_source_files_properties(process/main.cpp PROPERTIES
  COMPILE_OPTIONS "${KFDKIT_QUICK_BUILD}")  # CLI11 is slow to compile.
target_compile_definitions(kfd-engined PRIVATE KFDKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(kfd-engined PRIVATE engine_process CLI11::CLI11)
install(TARGETS kfd-engined)
