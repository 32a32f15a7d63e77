// SPDX-License-Identifier: MIT
// HSA_OVERRIDE_GFX_VERSION and HSA_OVERRIDE_GFX_VERSION_<node id>.
//
// An override makes the runtime load code that was built for a close relative of the GPU. It
// changes only the version that we report: queue sizes and other facts follow the real chip, if we
// know that chip.
#pragma once

#include <set>
#include <string>

#include "libhsakmt/topology/topology.h"

namespace hsakmt {

// For a GPU whose version the table of targets lacks. By setting an override, the user states which
// known target the GPU is like, so we take that target's traits. Returns null if no override for
// the node names a known target with the same major version as `real`.
const kfdkit_target* target_named_by_override(uint32_t node_id, Gfx real);

class GfxOverrides {
 public:
  // Reads the environment, and changes the versions in the nodes' properties.
  void apply(Topology& topology);

 private:
  void notice_if_malformed(const std::string& name);
  void notice_variables_for_no_gpu(const Topology& topology);
  void notice_once(const std::string& message);

  // A runtime may take several snapshots, and the user needs each notice only once.
  std::set<std::string> printed_;
};

}  // namespace hsakmt
