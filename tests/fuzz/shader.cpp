// SPDX-License-Identifier: MIT
//
// The input is the registers of a dispatch, and then machine code. That is decoded and run, and may
// end with a ShaderError, but in no other way.
#include "engine/isa/decode/target.h"
#include "engine/isa/interpreter/interpreter.h"
#include "tests/fuzz/memory.h"

namespace kfdkit::fuzz {
namespace {

struct Header {
  uint8_t target : 3, path : 2, wave32 : 1, few_registers : 1, from_pm4 : 1;
  uint8_t work_items;
  uint8_t mode;
  uint8_t lds_kib;
};

struct QuietChip final : isa::Chip {
  void interrupt(uint32_t) override {}
  uint32_t doorbell_index() const override { return 0; }
  uint64_t clock() const override { return 0; }
  uint64_t shader_clock() const override { return 0; }
  bool has_gws() const override { return true; }
};

void run(const Header& header, AddressSpace& memory) {
  const isa::Target& target = isa::targets()[header.target % isa::targets().size()];
  const auto path = static_cast<isa::HostPath>(header.path % 3);
  if (!isa::host_supports(path))
    return;

  isa::Dispatch dispatch;
  dispatch.rsrc1 = header.mode << 12 | (header.mode & 1) << 23;
  if (!header.few_registers) {
    dispatch.rsrc1 |= 0x3ff;
    dispatch.rsrc3 = 0x3f;
  }
  dispatch.has_kernel_descriptor = !header.from_pm4;
  dispatch.lds_bytes = header.lds_kib << 10;
  dispatch.wave32 = header.wave32;
  dispatch.lds_aperture = uint64_t{1} << 48;
  dispatch.scratch_aperture = uint64_t{2} << 48;
  dispatch.workgroup_size = {header.work_items, 1, 1};

  QuietChip chip;
  const auto core = isa::make_interpreter(target.facts.version, memory, chip, path);
  const auto workgroup = core->make_workgroup();
  try {
    workgroup->start(dispatch, {.size = dispatch.workgroup_size});
    workgroup->run();
  } catch (const isa::ShaderError&) {
    // Expected: most inputs are no shader.
  }
}

}  // namespace
}  // namespace kfdkit::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kfdkit;
  static const fuzz::ClientMemory client;

  fuzz::Header header;
  if (size < sizeof header)
    return 0;
  std::memcpy(&header, data, sizeof header);
  client.reset({data + sizeof header, size - sizeof header});
  // A wave stops behind the input, and does not run on through the zeroes.
  std::memset(client.data() + (size - sizeof header) / 4 * 4, 0xff, 8);
  AddressSpace memory([](uint64_t base, size_t bytes) { return client.map_window(base, bytes); });
  fuzz::run(header, memory);
  return 0;
}
