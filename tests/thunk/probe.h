// SPDX-License-Identifier: MIT
#pragma once

#include <hsakmt/hsakmt.h>

#include <string>
#include <vector>

// One call with one set of arguments. If the text has the word "node", it is made for each node.
struct Case {
  const char* text;  // starts with the function's name, without "hsaKmt"
  void (*run)(uint32_t node);
};

std::vector<Case> cases();

// These add to the case's line of output.
bool note_status(HSAKMT_STATUS status);
void note(const char* name, uint64_t value);
void note_bytes(const char* name, const void* data, size_t size);
