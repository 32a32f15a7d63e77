# SPDX-License-Identifier: MIT
find_package(fmt 9 REQUIRED)

add_library(engine_memory STATIC address_space.cpp code_ranges.cpp)
target_link_libraries(engine_memory PUBLIC fmt::fmt Threads::Threads)
# Each packet makes several short calls into the C library, such as the sigsetjmp() of every
# guarded access. This saves a jump in each, here and in all that links this library.
target_compile_options(engine_memory PUBLIC -fno-plt)
