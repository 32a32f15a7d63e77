# SPDX-License-Identifier: MIT
find_package(fmt REQUIRED)
# The newer the compiler, the more targets it can confirm.
find_program(NEWEST_CLANG NAMES clang-22 clang-19 clang-17 clang-15 clang REQUIRED)

kfdkit_unit_test(targets-test SOURCES targets_test.cpp LIBRARIES fmt::fmt)
target_compile_definitions(targets-test PRIVATE CLANG="${NEWEST_CLANG}")
