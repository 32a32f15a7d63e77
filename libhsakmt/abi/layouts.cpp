// SPDX-License-Identifier: MIT
#include "libhsakmt/abi/layouts.h"

#include <cstddef>
#include <cstring>
#include <span>

#include "libhsakmt/abi/call.h"
#include "libhsakmt/api/topology.h"

namespace hsakmt {
namespace {

// A 32-bit field, and the first release that has it.
struct AddedField {
  size_t offset;
  unsigned release;
};

// In order of offset.
constexpr AddedField kAddedToNodes[] = {{offsetof(HsaNodeProperties, NumNeuralCores), 604},
                                        {offsetof(HsaNodeProperties, Capability2), 700},
                                        {offsetof(HsaNodeProperties, OverrideEngineId), 603},
                                        {offsetof(HsaNodeProperties, CwsrSize), 702},
                                        {offsetof(HsaNodeProperties, CtlStackSize), 702}};
constexpr AddedField kAddedToLinks[] = {{offsetof(HsaIoLinkProperties, RecSdmaEngIdMask), 603}};

// Copies `value` without the fields that came after `release`, and returns the end of the copy.
template <class T>
[[gnu::always_inline]] inline void* copy_as_of(unsigned release, const T& value,
                                               std::span<const AddedField> added, void* to) {
  const auto* bytes = reinterpret_cast<const std::byte*>(&value);
  auto* out = static_cast<std::byte*>(to);
  size_t next = 0;
  // For a constant release, this leaves a few copies of known sizes.
#pragma GCC unroll 8
  for (const AddedField& field : added) {
    if (field.release > release) {
      memcpy(out, bytes + next, field.offset - next);
      out += field.offset - next;
      next = field.offset + sizeof(uint32_t);
    }
  }
  memcpy(out, bytes + next, sizeof(T) - next);
  return out + sizeof(T) - next;
}

void copy_node(Context& context, unsigned release, uint32_t node, void* out) {
  require(out, "properties is NULL");
  const HsaNodeProperties& properties = api::get_node_properties(context, node);
  if (release >= 603 || !properties.OverrideEngineId.Value) {
    copy_as_of(release, properties, kAddedToNodes, out);
    return;
  }
  // Before an override had a field of its own, it replaced the real version.
  HsaNodeProperties overridden = properties;
  overridden.EngineId = properties.OverrideEngineId;
  overridden.EngineId.ui32.uCode = properties.EngineId.ui32.uCode;
  copy_as_of(release, overridden, kAddedToNodes, out);
}

void copy_links(Context& context, unsigned release, uint32_t node, uint32_t count, void* out) {
  require(out, "links is NULL");
  for (const HsaIoLinkProperties& link : api::get_node_links(context, node, count))
    out = copy_as_of(release, link, kAddedToLinks, out);
}

}  // namespace

template <unsigned kRelease>
[[gnu::flatten]] HSAKMT_STATUS write_node(uint32_t node, void* properties) {
  return Call(properties ? kNotOpened : kInvalidParameter, "hsaKmtGetNodeProperties")
      .run<copy_node>(kRelease, node, properties);
}
// For the layers.
template HSAKMT_STATUS write_node<602>(uint32_t, void*);
template HSAKMT_STATUS write_node<700>(uint32_t, void*);

HSAKMT_STATUS write_links(unsigned release, uint32_t node, uint32_t count, void* links) {
  return Call(links ? kNotOpened : kInvalidParameter, "hsaKmtGetNodeIoLinkProperties")
      .run<copy_links>(release, node, count, links);
}

}  // namespace hsakmt

HSAKMT_STATUS hsakmt_node_properties_603(HSAuint32 node, void* properties) {
  return hsakmt::write_node<603>(node, properties);
}

HSAKMT_STATUS hsakmt_node_properties_604(HSAuint32 node, void* properties) {
  return hsakmt::write_node<604>(node, properties);
}

HSAKMT_STATUS hsakmt_node_properties_700(HSAuint32 node, void* properties) {
  return hsakmt::write_node<700>(node, properties);
}

HSAKMT_STATUS hsakmt_node_properties_702(HSAuint32 node, void* properties) {
  return hsakmt::write_node<702>(node, properties);
}

HSAKMT_STATUS hsakmt_link_properties_603(HSAuint32 node, HSAuint32 count, void* links) {
  return hsakmt::write_links(603, node, count, links);
}
