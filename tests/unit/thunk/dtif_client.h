// SPDX-License-Identifier: MIT
// A stand-in for ROCr 7 in dtif_test.cpp. It is a shared library, because the layer examines the
// library that calls it.
#pragma once

#include <cstdint>

struct DtifClient {
  uint16_t major, minor;  // the version of AMD's extensions that it reports
  bool before, interrupts, after;
};

using DtifCreateFunction = void* (*)(const char*);

// One of the library's zero-initialised variables.
DtifClient& dtif_client();
// Calls `create` from inside the library. Returns whether that succeeded.
bool start_dtif_client(DtifCreateFunction create);
