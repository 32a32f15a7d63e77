// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/spec.h"

#include <nlohmann/json.hpp>

namespace kfdctl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GuestSpec, command, environment, folder, hostname, umask,
                                   output_is_terminal, error_is_terminal, error_joins_output,
                                   shares, scratch, virtio_link, boot_modules, kernel_root, module,
                                   gpus, engine)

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
