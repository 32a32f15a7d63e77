// SPDX-License-Identifier: MIT
//
// The means by which sdma_format.h and pm4_format.h describe each packet once, both for running it
// and for printing it.
//
// A packet is a structure derived from Fields, and each member's initialiser names one field and
// says where it is. So constructing the structure decodes the packet. If it is given a string, each
// initialiser also appends " name=value" to that.
#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <string>
#include <type_traits>

#include "engine/base/bits.h"
#include "engine/packets/packet_source.h"

namespace kfdkit::engine {

// The comparisons of a poll. PM4 and SDMA give them the same numbers.
enum class Comparison { kAlways, kLess, kLessOrEqual, kEqual, kNotEqual, kAtLeast, kGreater };

class Fields {
 public:
  // `packet` must have at least the derived structure's kDwords.
  explicit Fields(Dwords packet, std::string* text = nullptr) : dwords(packet), text_(text) {}

  Dwords dwords;

 protected:
  uint32_t field(size_t dword, unsigned high = 31, unsigned low = 0) const {
    return bits(dwords[dword], high, low);
  }

  // Each of these returns its value, and prints it in its own way.
  template <class T>
  T number(const char* name, T value) const {
    if (text_)
      *text_ += fmt::format(" {}={}", name, value);
    return value;
  }
  template <class T>
  T hex(const char* name, T value) const {
    if (text_)
      *text_ += fmt::format(" {}={:#x}", name, value);
    return value;
  }
  uint64_t address(const char* name, size_t low_dword) const {
    return hex(name, qword(dwords, low_dword));
  }
  bool flag(const char* name, size_t dword, unsigned index) const {
    return number(name, field(dword, index, index)) != 0;
  }
  // A value that has no name, or an empty one, is printed as a number.
  uint32_t choice(const char* name, uint32_t value,
                  std::initializer_list<std::string_view> names) const {
    if (!text_ || value >= names.size() || names.begin()[value].empty())
      return number(name, value);
    number(name, names.begin()[value]);
    return value;
  }
  Comparison comparison(const char* name, uint32_t value) const {
    return static_cast<Comparison>(
        choice(name, value, {"always", "lt", "le", "eq", "ne", "ge", "gt"}));
  }
  // The rest of the packet.
  Dwords data(const char* name, size_t first) const {
    constexpr size_t kMostPrinted = 16;

    const Dwords rest = dwords.subspan(first);
    if (text_) {
      std::string list;
      for (const uint32_t dword : rest.first(std::min(rest.size(), kMostPrinted)))
        list += fmt::format("{}{:#x}", list.empty() ? "" : ",", dword);
      if (rest.size() > kMostPrinted)
        list += fmt::format(",...({})", rest.size());
      number(name, list);
    }
    return rest;
  }

  bool prints() const { return text_ != nullptr; }

 private:
  std::string* text_;
};

// The packets of one kind of queue. Each has a kOpcode, a kName, and its least length in kDwords.
template <class... Packets>
struct PacketSet {
  // Calls visit(std::type_identity<Packet>) for the packet that has `opcode`. False if none has.
  template <class Visit>
  static bool find(uint32_t opcode, Visit visit) {
    return ((opcode == Packets::kOpcode && (visit(std::type_identity<Packets>()), true)) || ...);
  }
};

}  // namespace kfdkit::engine
