# SPDX-License-Identifier: MIT
find_package(fmt 9 REQUIRED)

add_library(engine_memory STATIC address_space.cpp code_ranges.cpp)
target_link_libraries(engine_memory PUBLIC fmt::fmt Threads::Threads)
