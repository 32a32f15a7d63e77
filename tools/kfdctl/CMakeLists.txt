# SPDX-License-Identifier: MIT
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.14)
pkg_check_modules(KMOD REQUIRED IMPORTED_TARGET libkmod)
pkg_check_modules(PCI REQUIRED IMPORTED_TARGET libpci)
find_library(SLIRP slirp REQUIRED)  # Its pkg-config file would ask for the headers of GLib.

# These programs mostly wait, and optimising their libraries' templates triples the build time.
add_compile_options(${KFDKIT_QUICK_BUILD})
add_compile_definitions(KFDKIT_VERSION="${PROJECT_VERSION}")

# What the host's side and the guest's side share.
add_library(kfdctl_base STATIC
  descendants.cpp
  driver.cpp
  environment.cpp
  files.cpp
  gpu_spec.cpp
  guest/control.cpp
  guest/spec.cpp
  link.cpp
  output.cpp
  process.cpp
  stream_ends.cpp
)
target_link_libraries(kfdctl_base PUBLIC fmt::fmt-header-only PRIVATE nlohmann_json::nlohmann_json)

# The server of the host's files.
add_library(kfdctl_share STATIC
  share/attributes.cpp
  share/file_server.cpp
  share/guest_cache.cpp
  share/locks.cpp
  share/names.cpp
  share/nodes.cpp
  share/open_files.cpp
  share/page_copies.cpp
  share/rights.cpp
)
target_compile_options(kfdctl_share PRIVATE -O2)  # The guest waits for each of its answers.
target_link_libraries(kfdctl_share PUBLIC kfdctl_base Threads::Threads PRIVATE PkgConfig::FUSE)

add_library(kfdctl_host STATIC
  beside_amdgpu.cpp
  gpu_advice.cpp
  gpus_file.cpp
  group_witness.cpp
  installed_module.cpp
  layout.cpp
  run.cpp
  run_here.cpp
  shared_engine.cpp
  vm/accelerators.cpp
  vm/caller.cpp
  vm/cpu_keeper.cpp
  vm/folders.cpp
  vm/initramfs.cpp
  vm/installed_kernels.cpp
  vm/kernel.cpp
  vm/kernel_log.cpp
  vm/kvm.cpp
  vm/memory.cpp
  vm/network.cpp
  vm/provide.cpp
  vm/qemu.cpp
  vm/run_in_guest.cpp
  vm/session.cpp
  vm/signals.cpp
  vm/terminal.cpp
  vm/uml.cpp
  vm/verdict.cpp
  watched_command.cpp
)
target_link_libraries(kfdctl_host PUBLIC kfdctl_share
  PRIVATE kfdctl_inspect PkgConfig::ELF PkgConfig::KMOD ${SLIRP})

# What KFD, PCI ids and programs say of GPUs: ps and topology, and a base for the doctor.
add_library(kfdctl_inspect STATIC
  archive.cpp
  file_set.cpp
  kfd/cards.cpp
  kfd/chips.cpp
  kfd/gfx.cpp
  kfd/print.cpp
  kfd/processes.cpp
  kfd/topology.cpp
  offload_bundle.cpp
)
target_link_libraries(kfdctl_inspect PUBLIC kfdctl_base
  PRIVATE PkgConfig::ARCHIVE PkgConfig::ELF nlohmann_json::nlohmann_json)

# The readers of pasted text.
add_library(kfdctl_pastes STATIC
  doctor/boot_options.cpp
  doctor/log_excerpt.cpp
  doctor/log_explanations.cpp
  doctor/log_faults.cpp
  doctor/log_history.cpp
  doctor/log_messages.cpp
  doctor/log_reader.cpp
  doctor/log_topics.cpp
  doctor/lspci.cpp
  doctor/lspci_lines.cpp
  doctor/lspci_text.cpp
  doctor/lspci_tree.cpp
  doctor/paste.cpp
  doctor/pci.cpp
)
target_compile_options(kfdctl_pastes PRIVATE -O2)  # They go through up to 16 MiB, byte by byte.
target_link_libraries(kfdctl_pastes PUBLIC kfdctl_inspect PRIVATE PkgConfig::PCI)

# ROCr's headers are needed, but the library is opened at run time.
add_library(kfdctl_doctor STATIC
  doctor/atomics.cpp
  doctor/collect.cpp
  doctor/command.cpp
  doctor/device_access.cpp
  doctor/doctor.cpp
  doctor/driver_checks.cpp
  doctor/installed_rocm.cpp
  doctor/library_checks.cpp
  doctor/machine.cpp
  doctor/node_checks.cpp
  doctor/override_checks.cpp
  doctor/print.cpp
  doctor/rocm_releases.cpp
  doctor/runtime_checks.cpp
  doctor/runtime_probe.cpp
  doctor/sysfs_pci.cpp
  doctor/visibility.cpp
  doctor/xnack_checks.cpp
)
target_link_libraries(kfdctl_doctor PUBLIC kfdctl_pastes
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_executable(kfdctl main.cpp)
target_link_libraries(kfdctl PRIVATE kfdctl_host kfdctl_doctor CLI11::CLI11)

# Static, because it is alone in the initramfs.
add_executable(guest-init
  guest/channels.cpp
  guest/command.cpp
  guest/descriptors.cpp
  guest/fuse_relay.cpp
  guest/health.cpp
  guest/host_files.cpp
  guest/init.cpp
  guest/mounts.cpp
  guest/network.cpp
  guest/pollers.cpp
  guest/pty.cpp
)
target_link_libraries(guest-init PRIVATE kfdctl_base)
target_link_options(guest-init PRIVATE -static-pie -s)
# With this property CMake would add -pie, which cancels -static-pie.
set_property(TARGET guest-init PROPERTY POSITION_INDEPENDENT_CODE)
target_compile_options(guest-init PRIVATE -fPIE)
set_target_properties(kfdctl_base PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(guest-init PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kfdkit)
add_dependencies(kfdctl guest-init)

kfdkit_unity(kfdctl_base kfdctl_share kfdctl_host kfdctl_inspect kfdctl_pastes kfdctl_doctor guest-init)

install(TARGETS kfdctl)
install(TARGETS guest-init DESTINATION lib/kfdkit)
