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

add_compile_definitions(KFDKIT_VERSION="${PROJECT_VERSION}")

# What both kfdctl and the guest's init use.
add_library(kfdctl_base STATIC
  base/descendants.cpp
  base/environment.cpp
  base/files.cpp
  base/output.cpp
  base/process.cpp
  guest/control.cpp
  kfd/queue_status.cpp
  module/engine.cpp
  module/gpu_spec.cpp
  module/module.cpp
  protocol/link.cpp
  protocol/spec.cpp
  protocol/stream_ends.cpp
)
target_link_libraries(kfdctl_base PUBLIC fmt::fmt-header-only PRIVATE nlohmann_json::nlohmann_json)

# What KFD, PCI ids and programs say about GPUs.
add_library(kfdctl_inspect STATIC
  base/archive.cpp
  base/file_set.cpp
  base/layout.cpp
  gpu/chips.cpp
  gpu/offload_bundle.cpp
  kfd/print.cpp
  kfd/processes.cpp
  kfd/topology.cpp
  module/cards.cpp
)
target_link_libraries(kfdctl_inspect PUBLIC kfdctl_base
  PRIVATE PkgConfig::ARCHIVE PkgConfig::ELF nlohmann_json::nlohmann_json)

# The FUSE server for the host's files.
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
target_link_libraries(kfdctl_share PUBLIC kfdctl_base Threads::Threads PRIVATE PkgConfig::FUSE)

# Running a command, on the host or in a guest.
add_library(kfdctl_host STATIC
  base/group_witness.cpp
  module/beside_amdgpu.cpp
  module/gpus_file.cpp
  module/installed_module.cpp
  module/shared_engine.cpp
  run/accelerators.cpp
  run/gpu_advice.cpp
  run/options.cpp
  run/report.cpp
  run/run.cpp
  run/run_here.cpp
  run/run_in_guest.cpp
  run/thunk.cpp
  run/watched_command.cpp
  vm/caller.cpp
  vm/cpu_pinner.cpp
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
  vm/session.cpp
  vm/signals.cpp
  vm/terminal.cpp
  vm/uml.cpp
)
target_link_libraries(kfdctl_host PUBLIC kfdctl_share
  PRIVATE kfdctl_inspect PkgConfig::KMOD ${SLIRP})

# The doctor's parsers of lspci's output and of kernel logs.
add_library(kfdctl_pastes STATIC
  doctor/base/boot_options.cpp
  doctor/base/lspci_lines.cpp
  doctor/base/paste.cpp
  doctor/log/excerpt.cpp
  doctor/log/explanations.cpp
  doctor/log/faults.cpp
  doctor/log/history.cpp
  doctor/log/messages.cpp
  doctor/log/reader.cpp
  doctor/log/topics.cpp
  doctor/pci/lspci.cpp
  doctor/pci/lspci_text.cpp
  doctor/pci/lspci_tree.cpp
  doctor/pci/pci.cpp
  doctor/pci/sysfs_pci.cpp
)
target_link_libraries(kfdctl_pastes PUBLIC kfdctl_inspect PRIVATE PkgConfig::PCI)

# The rest of the doctor. It needs ROCr's headers, but opens the library at run time.
add_library(kfdctl_doctor STATIC
  doctor/checks/atomics.cpp
  doctor/checks/driver.cpp
  doctor/checks/library.cpp
  doctor/checks/node.cpp
  doctor/checks/override.cpp
  doctor/checks/runtime.cpp
  doctor/checks/xnack.cpp
  doctor/command.cpp
  doctor/doctor.cpp
  doctor/machine/collect.cpp
  doctor/machine/device_access.cpp
  doctor/machine/installed_rocm.cpp
  doctor/machine/machine.cpp
  doctor/machine/rocm_releases.cpp
  doctor/machine/runtime_probe.cpp
  doctor/machine/survey.cpp
  doctor/machine/visibility.cpp
  doctor/print.cpp
)
target_link_libraries(kfdctl_doctor PUBLIC kfdctl_pastes
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_executable(kfdctl
  cli/doctor.cpp
  cli/gpu.cpp
  cli/guest.cpp
  cli/inspect.cpp
  cli/main.cpp
  cli/run.cpp
)
target_link_libraries(kfdctl PRIVATE kfdctl_host kfdctl_doctor CLI11::CLI11)

# Linked statically, because the initramfs has no libraries.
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

set(mostly_waiting kfdctl kfdctl_base kfdctl_doctor kfdctl_host kfdctl_inspect guest-init)
kfdkit_unity(${mostly_waiting} kfdctl_pastes kfdctl_share)
# Optimising the templates of their libraries triples the build time. The other two are always
# optimised: the guest waits for every reply of the file server, and a paste may have 16 MiB.
foreach(target IN LISTS mostly_waiting)
  target_compile_options(${target} PRIVATE ${KFDKIT_QUICK_BUILD})
endforeach()

install(TARGETS kfdctl)
install(TARGETS guest-init DESTINATION lib/kfdkit)
