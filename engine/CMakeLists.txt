# SPDX-License-Identifier: MIT
find_package(CLI11 REQUIRED)

# All but the shader core, so that tests can bring their own.
add_library(engine STATIC
  driver/device.cpp
  kernel_name.cpp
  packets/aql.cpp
  packets/aql_signal.cpp
  packets/copier.cpp
  packets/pm4.cpp
  packets/ring.cpp
  packets/sdma.cpp
  queue/queue.cpp
  schedule/crew.cpp
  schedule/launch.cpp
  schedule/scheduler.cpp
  schedule/worker.cpp
  serve.cpp
)
target_link_libraries(engine PUBLIC engine_memory)

add_executable(kfd-engined main.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 is slow to optimise.
target_link_libraries(kfd-engined PRIVATE engine engine_isa CLI11::CLI11)
install(TARGETS kfd-engined)
