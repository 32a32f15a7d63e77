// SPDX-License-Identifier: MIT
#include "tests/unit/isa/instructions/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace kfdkit::isa::test {

void check(Flavour flavour, const std::vector<Case>& cases) {
  constexpr size_t kSlotWords = 128;
  std::string source = R"(
      .macro set a=0, b=0, c=0, d=0
        v_mov_b32 v2, \a
        v_mov_b32 v3, \b
        v_mov_b32 v4, \c
        v_mov_b32 v5, \d
      .endm)";
  source += fmt::format(R"(
      .macro buffer records, stride=0, word3={}
        s_mov_b32 s8, s4
        s_or_b32 s9, s5, \stride << 16
        s_mov_b32 s10, \records
        s_mov_b32 s11, \word3
      .endm)",
                        raw_dwords(target_named(flavour.target)));
  for (const Case& each : cases) {
    source += fmt::format(
        "\n.p2align 9;v_mov_b32 v1, v0;v_mov_b32 v0, 0x5a5a5a5a;{};s_mov_b32 exec_lo, -1;"
        "s_mov_b32 exec_hi, -1;buffer_store_dword v0, off, s[0:3], 0;s_endpgm",
        each.code);
  }
  std::ranges::replace(source, ';', '\n');
  const std::vector<u32> code = assemble(flavour, source);

  const u32 lanes = flavour.wave32 ? 32 : 64;
  for (const HostPath path : supported_paths()) {
    Gpu gpu(flavour.target, path);
    engine::Grid grid = gpu.prepare(code, lanes);
    gpu.give_scratch(grid, 64);
    grid.dispatch.wave32 = flavour.wave32;
    grid.dispatch.lds_bytes = 1024;
    grid.dispatch.rsrc2 = 8 << 1;
    for (const Case& each : cases) {
      const Array<u32> out = gpu.allocate<u32>(lanes);
      const Array<u32> data = gpu.allocate<u32>(256);
      std::iota(data.begin(), data.end(), 0);
      const uint64_t one_dword_per_lane = uint64_t{dwords_by_lane(gpu.target())} << 32 | lanes;
      const uint64_t sgprs[] = {out.address | uint64_t{4} << 48, one_dword_per_lane, data.address,
                                grid.dispatch.scratch_base};
      std::memcpy(grid.dispatch.user_sgprs.data(), sgprs, sizeof sgprs);
      ASSERT_TRUE(gpu.run(grid)) << each.code;
      for (u32 lane = 0; lane < lanes; ++lane) {
        const u32 expected = each.of_lane ? each.of_lane(lane) : each.value;
        if (out[lane] != expected) {
          ADD_FAILURE() << fmt::format("{}: lane {} has {:#x}, not {:#x}", each.code, lane,
                                       out[lane], expected);
          break;
        }
      }
      grid.dispatch.entry += kSlotWords * sizeof(u32);
    }
  }
}

}  // namespace kfdkit::isa::test
