// SPDX-License-Identifier: MIT
#include "tests/unit/thunk/dtif_client.h"

DtifClient& dtif_client() {
  static DtifClient client;
  return client;
}

bool start_dtif_client(DtifCreateFunction create) { return create("HSA") != nullptr; }

// The numbers are those of ROCr's hsa.h.
extern "C" int hsa_system_get_info(int attribute, void* value) {
  if (attribute != 0x207 && attribute != 0x208)
    return 0x1001;
  *static_cast<uint16_t*>(value) = attribute == 0x207 ? dtif_client().major : dtif_client().minor;
  return 0;
}
