// SPDX-License-Identifier: MIT
// ROCr takes a libdtif.so for a simulator, which has no interrupts, and so turns off its switch for
// them. Its threads then spin for as long as the process lives, and it installs no handler for a
// GPU's memory faults. Our library does have interrupts, so it turns the switch back on.
//
// The switch is a private bool of ROCr, with no symbol. But the moment of the change is known: for
// each GPU, ROCr reads the node's properties, clears the switch, and reads the GPU's clock. So the
// switch is the one byte among ROCr's variables that goes from 1 to 0 between those two calls.
// Unless exactly one does, nothing is written.
//
// The search is made only for the first GPU, while ROCr starts and runs nothing else. Later, the
// same two calls could have any of ROCr's changes between them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace hsakmt {

class InterruptSwitch {
 public:
  // `variables` is the memory that holds the switch.
  explicit InterruptSwitch(std::span<volatile uint8_t> variables) : variables_(variables) {}

  // For when ROCr reads a GPU's properties.
  void note_candidates();
  // For when ROCr then reads its clock. Prints a notice if it cannot tell which byte to set.
  void turn_back_on();

 private:
  volatile uint8_t* find_switch();

  std::span<volatile uint8_t> variables_;
  std::vector<volatile uint8_t*> candidates_;  // the bytes that were 1
  std::optional<volatile uint8_t*> switch_;  // empty until the search, and null if it gave nothing
};

}  // namespace hsakmt
