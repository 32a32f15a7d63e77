// SPDX-License-Identifier: MIT
// The library keeps nodes and links in the layout of the newest ROCm release. AMD has only ever
// added fields to these two structures, so an older layout is the newest without some of its
// fields. The functions here write the layout of a release, which is numbered as
// HSAKMT_ROCM_RELEASE is.
#pragma once

#include <hsakmt/hsakmttypes.h>

namespace hsakmt {

// hsaKmtGetNodeProperties() and hsaKmtGetNodeIoLinkProperties(), for a caller of that release.
template <unsigned kRelease>
HSAKMT_STATUS write_node(uint32_t node, void* properties);
HSAKMT_STATUS write_links(unsigned release, uint32_t node, uint32_t count, void* links);

}  // namespace hsakmt

// The symbols to which hsakmt.h sends those two calls from ROCm 6.3 on.
extern "C" {
HSAKMT_STATUS hsakmt_node_properties_603(HSAuint32 node, void* properties);
HSAKMT_STATUS hsakmt_node_properties_604(HSAuint32 node, void* properties);
HSAKMT_STATUS hsakmt_node_properties_700(HSAuint32 node, void* properties);
HSAKMT_STATUS hsakmt_node_properties_702(HSAuint32 node, void* properties);
HSAKMT_STATUS hsakmt_link_properties_603(HSAuint32 node, HSAuint32 count, void* links);

// The two symbols that have the calls' own names. Each library's layer defines them. They need
// other names in C++, because hsakmt.h has redirected those.
HSAKMT_STATUS plain_node_properties(HSAuint32 node,
                                    void* properties) __asm__("hsaKmtGetNodeProperties");
HSAKMT_STATUS plain_link_properties(HSAuint32 node, HSAuint32 count,
                                    void* links) __asm__("hsaKmtGetNodeIoLinkProperties");
}
