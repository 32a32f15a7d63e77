// SPDX-License-Identifier: MIT
#include "libhsakmt/dtif/interrupt_switch.h"

#include <cstdlib>
#include <string_view>

#include "libhsakmt/base/log.h"

namespace hsakmt {

void InterruptSwitch::note_candidates() {
  if (switch_.has_value())
    return;
  candidates_.clear();
  for (volatile uint8_t& byte : variables_) {
    if (byte == 1)
      candidates_.push_back(&byte);
  }
}

volatile uint8_t* InterruptSwitch::find_switch() {
  // With this variable of ROCr's, the user has turned the switch off.
  const char* wanted = getenv("HSA_ENABLE_INTERRUPT");
  if (wanted && std::string_view(wanted) == "0")
    return nullptr;
  std::erase_if(candidates_, [](const volatile uint8_t* byte) { return *byte != 0; });
  if (candidates_.size() == 1)
    return candidates_.front();
  log(Level::kNotice,
      "cannot turn ROCr's interrupts back on, so its threads may spin, and a memory fault on a GPU "
      "may hang the program");
  return nullptr;
}

void InterruptSwitch::turn_back_on() {
  if (!switch_.has_value())
    switch_ = find_switch();
  if (volatile uint8_t* byte = *switch_)
    *byte = 1;
}

}  // namespace hsakmt
