# SPDX-License-Identifier: MIT
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(KMOD REQUIRED IMPORTED_TARGET libkmod)

# These programs mostly wait, and -O1 compiles their libraries' templates in half the time.
add_compile_options(-O1)

# What the host's side and the guest's side share.
add_library(kfdctl_base STATIC
  driver.cpp
  environment.cpp
  files.cpp
  guest/control.cpp
  guest/spec.cpp
  link.cpp
  process.cpp
)
target_link_libraries(kfdctl_base PUBLIC fmt::fmt-header-only PRIVATE nlohmann_json::nlohmann_json)

add_library(kfdctl_host STATIC
  layout.cpp
  run.cpp
  run_here.cpp
  vm/folders.cpp
  vm/initramfs.cpp
  vm/kernel.cpp
  vm/kernel_log.cpp
  vm/qemu.cpp
  vm/run_in_guest.cpp
  vm/session.cpp
)
target_link_libraries(kfdctl_host PUBLIC kfdctl_base PRIVATE PkgConfig::KMOD)

add_executable(kfdctl main.cpp)
target_compile_definitions(kfdctl PRIVATE KFDKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(kfdctl PRIVATE kfdctl_host CLI11::CLI11)

# Static, because it is alone in the initramfs.
add_executable(guest-init guest/init.cpp guest/mounts.cpp)
target_link_libraries(guest-init PRIVATE kfdctl_base)
target_link_options(guest-init PRIVATE -static -s)
set_target_properties(guest-init PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kfdkit)
add_dependencies(kfdctl guest-init)
