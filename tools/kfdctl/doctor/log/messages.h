// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/kfdctl/doctor/base/paste.h"
#include "tools/kfdctl/gpu/pci_address.h"

namespace kfdctl {

// One message of the kernel's log.
struct LogMessage {
  std::string text;      // with the lines that it was wrapped into
  std::string squeezed;  // the same without white space
  bool has_log_prefix;   // if false, this is an arbitrary line, which may still quote the log
  std::vector<PastedLine*> lines;
  // The message lies between the heading of an oops and its end. A mere warning prints its location
  // and call trace in the same words, so the text alone does not tell.
  bool in_oops = false;

  // The GPU that a driver names at the start of its message.
  std::optional<PciAddress> gpu_address() const;
};

// The number that follows a marker. Squeezing may have joined a word to it, as in "1bfrom".
std::optional<uint64_t> number_after(std::string_view text, std::string_view marker, int base = 10);

// Splits a paste into kernel messages, and calls `visit` for each. The paste may come from dmesg,
// journalctl or a syslog file, with any format of timestamp.
void for_each_log_message(PastedLines& lines, const std::function<void(const LogMessage&)>& visit);

}  // namespace kfdctl
