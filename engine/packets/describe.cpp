// SPDX-License-Identifier: MIT
#include "engine/packets/describe.h"

#include <fmt/format.h>

#include <bit>

#include "engine/packets/kernel_name.h"
#include "engine/packets/pm4_format.h"
#include "engine/packets/sdma_format.h"

namespace kfdkit::engine {
namespace {

struct PacketText {
  std::string name = "packet";
  std::string fields{};
};

std::string join_parts(std::string_view format, const PacketText& text, std::string_view place) {
  return fmt::format("{} {} at {}{}{}", format, text.name, place, text.fields.empty() ? "" : ":",
                     text.fields);
}

PacketText header_alone(Dwords packet) {
  return {.fields = packet.empty() ? "" : fmt::format(" header={:#010x}", packet[0])};
}

PacketText pm4_text(Dwords packet) {
  PacketText text = header_alone(packet);
  if (packet.empty() || pm4_format::dwords_of(packet[0]) == 0)
    return text;
  pm4_format::Packets::find(
      pm4_format::opcode_of(packet[0]), [&]<class Packet>(std::type_identity<Packet>) {
        text.name = Packet::kName;
        if (packet.size() >= std::max<size_t>(Packet::kDwords, pm4_format::dwords_of(packet[0]))) {
          text.fields.clear();
          [[maybe_unused]] const Packet printed(packet, &text.fields);
        }
      });
  return text;
}

template <size_t N>
std::string name_or_number(uint32_t value, const std::array<const char*, N>& names) {
  return value < N ? names[value] : std::to_string(value);
}

PacketText dispatch_text(const aql::DispatchPacket& packet, AddressSpace& memory) {
  const std::string kernel = find_kernel_name(memory, packet.kernel_object);
  return {"KERNEL_DISPATCH",
          fmt::format("{}{} dimensions={} grid={} workgroup={} private_bytes={} group_bytes={} "
                      "kernel_object={:#x} kernarg={:#x}",
                      kernel.empty() ? "" : " kernel=", kernel, bits(packet.setup, 1, 0),
                      fmt::join(packet.grid_size, "x"), fmt::join(packet.workgroup_size, "x"),
                      packet.private_segment_size, packet.group_segment_size, packet.kernel_object,
                      packet.kernarg_address)};
}

PacketText vendor_text(const aql::Packet& packet) {
  if (packet.vendor_format == aql::kIndirectPm4) {
    const auto vendor = std::bit_cast<aql::IndirectPm4Packet>(packet);
    return {"PM4_BUFFER", pm4_text(vendor.indirect_buffer).fields};
  }
  if (packet.vendor_format == aql::kBarrierValue) {
    const auto barrier = std::bit_cast<aql::BarrierValuePacket>(packet);
    return {"BARRIER_VALUE",
            fmt::format(" signal={:#x} mask={:#x} condition={} value={}", barrier.signal,
                        static_cast<uint64_t>(barrier.mask),
                        name_or_number(barrier.condition, std::array{"eq", "ne", "lt", "ge"}),
                        barrier.value)};
  }
  return {.fields = fmt::format(" type=0 vendor_format={}", packet.vendor_format)};
}

PacketText aql_text(const aql::Packet& packet, AddressSpace& memory) {
  switch (packet.type) {
    case aql::kKernelDispatch:
      return dispatch_text(std::bit_cast<aql::DispatchPacket>(packet), memory);
    case aql::kBarrierAnd:
    case aql::kBarrierOr:
      return {packet.type == aql::kBarrierAnd ? "BARRIER_AND" : "BARRIER_OR",
              fmt::format(" signals={:#x}",
                          fmt::join(std::bit_cast<aql::BarrierPacket>(packet).signals, ","))};
    case aql::kVendor:
      return vendor_text(packet);
    default:
      return {.fields = fmt::format(" type={}", packet.type)};
  }
}

}  // namespace

std::string pm4_format::register_name(uint32_t number) {
  // Registers whose names differ only in the last letter or number.
  struct Run {
    uint32_t first, count;
    const char* stem;
  };
  constexpr auto kRuns = std::to_array<Run>({
      {kStartX, 3, "START_"},
      {kNumThreadX, 3, "NUM_THREAD_"},
      {kProgramLow, 1, "PGM_LO"},
      {kProgramHigh, 1, "PGM_HI"},
      {kRsrc1, 1, "PGM_RSRC1"},
      {kRsrc2, 1, "PGM_RSRC2"},
      {kResourceLimits, 1, "RESOURCE_LIMITS"},
      {kTmpringSize, 1, "TMPRING_SIZE"},
      {kUserData, 16, "USER_DATA_"},
  });

  for (const auto& [first, count, stem] : kRuns) {
    const uint32_t index = number - kFirstComputeRegister - first;
    if (index >= count)
      continue;
    if (count == 1)
      return stem;
    return stem + (first == kUserData ? std::to_string(index) : std::string(1, "XYZ"[index]));
  }
  return fmt::format("{:#x}", number);
}

std::string describe_sdma(Dwords packet, const kfdkit_sdma_format& format, std::string_view place) {
  PacketText text = header_alone(packet);
  if (!packet.empty()) {
    sdma::Packets::find(
        sdma::operation_of(packet[0]), [&]<class Packet>(std::type_identity<Packet>) {
          text.name = Packet::kName;
          if (packet.size() >= Packet::kDwords &&
              packet.size() == Packet::kDwords + Packet::extra_dwords(packet, format)) {
            text.fields.clear();
            [[maybe_unused]] const Packet printed(packet, format, &text.fields);
          }
        });
  }
  return join_parts("SDMA", text, place);
}

std::string describe_pm4(Dwords packet, std::string_view place) {
  return join_parts("PM4", pm4_text(packet), place);
}

std::string describe_aql(const aql::Packet& packet, AddressSpace& memory, std::string_view place) {
  constexpr std::array kScopes = {"none", "agent", "system"};

  PacketText text = aql_text(packet, memory);
  text.fields +=
      fmt::format(" barrier={} acquire={} release={} completion_signal={:#x}",
                  bits(packet.ordering, 0, 0), name_or_number(bits(packet.ordering, 2, 1), kScopes),
                  name_or_number(bits(packet.ordering, 4, 3), kScopes), packet.completion_signal);
  return join_parts("AQL", text, place);
}

}  // namespace kfdkit::engine
