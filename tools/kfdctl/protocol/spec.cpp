// SPDX-License-Identifier: MIT
#include "tools/kfdctl/protocol/spec.h"

#include <nlohmann/json.hpp>

namespace kfdctl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DescriptorSpec, number, kind, flags, path, offset, same_as)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessSpec, command, environment, folder, umask, user, group,
                                   groups, limits, ignored_signals, descriptors, terminal_mode,
                                   terminal_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GuestSpec, process, last_pid, hostname, ports, other_root,
                                   private_folders, shares_on_top, network, host_ports,
                                   boot_modules, kernel_root, module, gpus, engine, log_packets)

// MessagePack, because arguments and file names need not be UTF-8.
std::string GuestSpec::serialize() const {
  std::string bytes;
  nlohmann::json::to_msgpack(*this, bytes);
  return bytes;
}

GuestSpec GuestSpec::parse(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<GuestSpec>();
}

}  // namespace kfdctl
