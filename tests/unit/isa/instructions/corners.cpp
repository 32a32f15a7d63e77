// SPDX-License-Identifier: MIT
//
// Corners of the instruction set, with expected values from other people's sources.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/unit/isa/instructions/check.h"

namespace kfdkit::isa::test {
namespace {

// clang-format off
// From LLVM's d16PreservesUnusedBits, and Tensile's HasEccHalf, which ORs two such loads together.
TEST(Instructions, HalfLoadsClearTheOtherHalfOnlyWithSramEcc) {
  for (const Flavour flavour : {Flavour{"gfx900"}, {"gfx906"}, {"gfx90a"}, {"gfx1030", true}}) {
    const std::string_view target = flavour.target;
    const u32 rest = target == "gfx906" || target == "gfx90a" ? 0 : kOld;
    const u32 low = rest & 0xffff, high = rest & 0xffff0000;
    check(flavour, {
        {"set 0, 0x40003c00;ds_write_b32 v2, v3;ds_read_u16_d16_hi v0, v2 offset:2", 0x40000000 | low},
        {"set 0, 0x80;ds_write_b32 v2, v3;ds_read_i8_d16 v0, v2", high | 0xff80},
        {"set 1024;global_load_sbyte_d16_hi v0, v2, s[4:5] offset:-4", 0xffff0000 | low},
        {"set s4, s5;flat_load_ubyte_d16 v0, v[2:3] offset:12", high | 3},
        {"buffer 40;buffer_load_short_d16_hi v0, off, s[8:11], 0 offset:8", 0x20000 | low},
        {"buffer 40;buffer_load_short_d16 v0, off, s[8:11], 0 offset:40", high},
    });
  }
}

// From addr_calc_buffer.h of rocjitsu, AMD's emulator, and Mesa's README-ISA.md.
TEST(Instructions, TheScalarOffsetCountsInARawBuffersRange) {
  for (const Flavour flavour : flavours()) {
    check(flavour, {
        {"buffer 40;v_lshlrev_b32 v2, 2, v1;buffer_load_dword v0, v2, s[8:11], 32 offen", BY_LANE(lane < 2 ? lane + 8 : 0)},
        {"buffer 40;buffer_load_dwordx2 v[2:3], off, s[8:11], 36;v_or_b32 v0, v2, v3", 9},
        {"buffer 40;buffer_store_dword v0, off, s[8:11], 48;buffer 64;buffer_load_dword v0, off, s[8:11], 48", 12},
        {"buffer 40;buffer_atomic_add v0, off, s[8:11], 48 glc", 0U},
        // The vector and instruction offsets wrap at 32 bits, but the scalar one does not.
        {"buffer 40;set -4;buffer_load_dword v0, v2, s[8:11], 4 offen offset:8", 2},
        {"buffer 40;set 8;buffer_load_dword v0, v2, s[8:11], -4 offen", 0U},
    });
  }
}

// From Mesa's si_make_buffer_descriptor and ROCr's image_manager_kv.cpp.
TEST(Instructions, Gfx8CountsTheBytesOfAnIndexedBuffer) {
  const char* const load = "buffer 40, 4;buffer_load_dword v0, v1, s[8:11], 0 idxen";
  check({"gfx803"}, {
      {load, BY_LANE(lane < 10 ? lane : 0)},
      {"buffer 40, 8;buffer_load_dword v0, v1, s[8:11], 8 idxen offset:4", BY_LANE(lane < 4 ? 2 * lane + 3 : 0)},
      {"buffer 5, 4;s_bitset1_b32 s9, 31;buffer_load_dword v0, v1, s[8:11], 0 idxen", BY_LANE(lane < 5 ? lane : 0)},
  });
  check({"gfx900"}, {{load, BY_LANE(lane < 40 ? lane : 0)}});
}

// From rocjitsu's addr_calc_buffer.h.
TEST(Instructions, ABufferWithFormatZeroIsUnbound) {
  for (const Flavour flavour : flavours()) {
    check(flavour, {
        {"buffer 40, 0, 0x31000000;buffer_load_dword v0, off, s[8:11], 4", 0U},
        {"buffer 40, 0, 0x31000000;buffer_atomic_add v0, off, s[8:11], 4 glc", 0U},
        {"buffer 40, 0, 0x31000000;buffer_store_dword v0, off, s[8:11], 4;buffer 40;buffer_load_dword v0, off, s[8:11], 4", 1},
        {"buffer 40, 0, 0x31000004;buffer_load_format_x v0, off, s[8:11], 4", 0U},
        {"buffer 40, 0, 0x31000004;buffer_store_format_x v0, off, s[8:11], 4;buffer 40;buffer_load_dword v0, off, s[8:11], 4", 1},
        {"buffer 40, 0, 0x31000000;s_buffer_load_dword s8, s[8:11], 4;v_mov_b32 v0, s8", 1},
    });
  }
  const char* const by_lane = "buffer 64, 4, 0x21800000;buffer_load_dword v0, off, s[8:11], 0";
  check({"gfx1030"}, {{by_lane, 0U}});
  check({"gfx90a"}, {
      {by_lane, BY_LANE(lane)},
      // DATA_FORMAT 1 adds 2^14 to the stride, which this base takes back for lane 1.
      {"buffer 64, 12, 0x808000;s_sub_u32 s8, s8, 0x4000;s_subb_u32 s9, s9, 0;s_mov_b64 exec, 2;buffer_load_dword v0, off, s[8:11], 0",
       BY_LANE(lane == 1 ? 3 : kOld)},
  });
}

// From rocjitsu's addr_calc_scalar.h.
TEST(Instructions, EachPartOfAScalarAddressIsAligned) {
  for (const Flavour flavour : flavours()) {
    check(flavour, {
        {"s_add_u32 s4, s4, 2;s_mov_b32 s8, 6;s_load_dword s8, s[4:5], s8;v_mov_b32 v0, s8", 1},
        {"s_add_u32 s4, s4, 2;s_load_dword s8, s[4:5], 6;v_mov_b32 v0, s8", 1},
        {"buffer 40;s_add_u32 s8, s8, 3;s_buffer_load_dword s8, s[8:11], 7;v_mov_b32 v0, s8", 1},
    });
  }
}

// From PyTorch's notes on numerical accuracy, and the measurements in LLVM's pull request 205101.
TEST(Instructions, OnlyGfx90aFlushesTheHalvesOfADotProduct) {
  const char* const dot = "set 0x200, 0x6400;v_dot2_f32_f16 v0, v2, v3, 0";
  const char* const accumulate = "set 0x2000000, 0x64000000;v_mov_b32 v0, 0;v_dot2c_f32_f16 v0, v2, v3";
  check({"gfx906"}, {{dot, 0x3d000000}});
  check({"gfx1030", true}, {{dot, 0x3d000000}, {accumulate, 0x3d000000}});
  check({"gfx90a"}, {{dot, 0U}, {accumulate, 0U}});
}

// From rocjitsu's division.h and tinygrad's test/amd/hw/test_vop3.py.
TEST(Instructions, DivisionHelpers) {
  check({"gfx90a"}, {
      {"s_mov_b64 vcc, -1;v_div_fmas_f32 v0, 1.0, 1.0, 1.0", bits(0x1p-63)},
      {"s_mov_b64 vcc, -1;v_div_fmas_f32 v0, 1.0, 2.0, 2.0", bits(0x1p66)},
      {"set 0x67800000;s_mov_b64 vcc, -1;v_div_fmas_f32 v0, v2, v2, 0", bits(0x1p96)},
      {"s_mov_b64 vcc, -1;v_div_fmas_f64 v[2:3], 1.0, 1.0, 1.0;v_mov_b32 v0, v3", (1023 - 127) << 20},
      {"set 0x0d800000;v_div_scale_f32 v0, vcc, v2, 1.0, v2", bits(0x1p-36)},
      {"set 0x0d800000;v_div_scale_f32 v0, vcc, 1.0, 1.0, v2", bits(1)},
      {"set 0x0d800000;v_div_scale_f32 v0, vcc, v2, 1.0, v2;v_mov_b32 v0, vcc_lo", ~0U},
      {"set 0x10000000;v_div_scale_f32 v0, vcc, v2, 1.0, v2;v_mov_b32 v0, vcc_lo", 0U},
      {"set 0x7e800000;v_div_scale_f32 v0, vcc, v2, v2, 1.0", bits(0x1p62)},
      {"set 0x0c000000, 0x0d800000;v_div_scale_f32 v0, vcc, v2, v3, v2", bits(0x1p-39)},
      {"v_div_scale_f32 v0, vcc, 1.0, 0, 1.0", 0xffc00000},
      {"v_div_scale_f32 v0, vcc, 1.0, 0, 1.0;v_mov_b32 v0, vcc_lo", ~0U},
      {"set 0, 0x0ff00000;v_div_scale_f64 v[2:3], vcc, v[2:3], 1.0, v[2:3];v_mov_b32 v0, v3", 0x17f00000},
  });
}

// From rocjitsu's conversion.h.
TEST(Instructions, ConversionsOfNaNsAndUnderModes) {
  check({"gfx1030", true}, {
      {"set 0x7fc00000;v_cvt_flr_i32_f32 v0, v2", 0x7fffffff},
      {"set 0xffc00000;v_cvt_flr_i32_f32 v0, v2", 0x80000000},
      {"set 0x7fc00000;v_cvt_rpi_i32_f32 v0, v2", 0x7fffffff},
      {"set 0xffc00000;v_cvt_rpi_i32_f32 v0, v2", 0x80000000},
      {"set 0x7fc00000;v_cvt_i32_f32 v0, v2", 0U},
      {"set 2.5;v_cvt_pk_u8_f32 v0, v2, 0, 0", 2},
      {"set 1.875;v_cvt_pk_u8_f32 v0, v2, 0, 0", 2},
      {"set 1.875;s_round_mode 3;v_cvt_pk_u8_f32 v0, v2, 0, 0", 1},
      {"set 1.125;s_round_mode 1;v_cvt_pk_u8_f32 v0, v2, 0, 0", 2},
      {"set 1;v_pack_b32_f16 v0, v2, v2", 0x10001},
      {"set 1;s_denorm_mode 3;v_pack_b32_f16 v0, v2, v2", 0U},
      {"set 0x3c008001;s_denorm_mode 3;v_pack_b32_f16 v0, v2, v2 op_sel:[0,1]", 0x3c008000},
  });
}

// From LLVM's supportsMinMaxDenormModes.
TEST(Instructions, OnlyGfx8KeepsDenormalsInMinAndMax) {
  for (const Flavour flavour : {Flavour{"gfx803"}, {"gfx900"}}) {
    const u32 smallest = std::string_view(flavour.target) == "gfx803" ? 1 : 0;
    const auto flushing = [](const std::string& code) {
      return "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0;set 1, 0, 1.0;" + code;
    };
    check(flavour, {
        {flushing("v_max_f32 v0, 0, v2").c_str(), smallest},
        {flushing("v_min3_f32 v0, v2, v4, v4").c_str(), smallest},
        {flushing("v_med3_f32 v0, v2, v3, v4").c_str(), smallest},
        {flushing("v_max_f16 v0, 0, v2").c_str(), smallest},
        {flushing("v_max_f64 v[2:3], 0, v[2:3];v_mov_b32 v0, v2").c_str(), smallest},
    });
  }
}

// From tinygrad's test/amd/hw/test_vop3.py, and the pseudocode of AMD's RDNA 3 manual.
TEST(Instructions, ClampedCarriesAndLighting) {
  check({"gfx1030", true}, {
      {"set -2;s_mov_b32 vcc_lo, 1;v_add_co_ci_u32 v0, vcc_lo, v2, 1, vcc_lo clamp", ~0U},
      {"set 5;s_mov_b32 vcc_lo, 1;v_add_co_ci_u32 v0, vcc_lo, v2, 1, vcc_lo clamp", BY_LANE(lane == 0 ? 7 : 6)},
      {"s_mov_b32 vcc_lo, -1;v_sub_co_ci_u32 v0, vcc_lo, v1, 1, vcc_lo clamp", BY_LANE(lane < 2 ? 0 : lane - 2)},
      {"s_mov_b32 vcc_lo, 0;v_subrev_co_ci_u32 v0, vcc_lo, v1, 3, vcc_lo clamp", BY_LANE(lane < 3 ? 3 - lane : 0)},
      {"set 3.0;v_mullit_f32 v0, 2.0, v2, 1.0", bits(6)},
      {"set 3.0;v_mullit_f32 v0, 2.0, v2, 0", 0xff7fffff},
      {"set 0x7fc00000;v_mullit_f32 v0, 2.0, v2, 1.0", 0xff7fffff},
      {"set 0xff800000;v_mullit_f32 v0, -2.0, v2, 1.0", 0xff7fffff},
  });
}

TEST(Instructions, BufferFormats) {
  // Four elements of 16 bytes. The first of them begins with `memory`.
  const auto with = [](u32 format, u32 selectors, u32 memory, const char* code) {
    return fmt::format("s_mov_b64 s[8:9], s[4:5];s_or_b32 s9, s9, 0x100000;s_mov_b32 s10, 4;s_mov_b32 s11, {};"
                       "set 0, {};global_store_dword v2, v3, s[4:5];v_mov_b32 v6, 0;{}", format << 12 | selectors, memory, code);
  };
  const auto loaded = [&](u32 format, u32 selectors, u32 memory) {
    return with(format, selectors, memory, "buffer_load_format_x v0, v6, s[8:11], 0 idxen");
  };
  const auto stored = [&](u32 format, u32 selectors, const std::string& values) {
    return with(format, selectors, kOld, ("set " + values + ";buffer_store_format_xyzw v[2:5], v6, s[8:11], 0 idxen;"
                                          "global_load_dword v0, v6, s[4:5]").c_str());
  };
  constexpr u32 kRgba = 07654, kBgra = 07456;
  check({"gfx90a"}, {  // The octal digits of a format are its shape and its kind of number.
      {with(0164, kRgba, 0, "buffer_load_format_xyzw v[2:5], v1, s[8:11], 0 idxen;v_add_u32 v0, v3, v5").c_str(), BY_LANE(lane < 4 ? 8 * lane + 4 : 0)},
      {loaded(0120, kBgra, 0x00330000).c_str(), bits(0.2F)},
      {loaded(0011, kRgba, 0x80).c_str(), bits(-1)},
      {loaded(0053, 5, 0xfffe0001).c_str(), bits(-2)},
      {loaded(0035, 5, 0xfd01).c_str(), -3U},
      {loaded(0027, kRgba, 0x3e00).c_str(), bits(1.5)},
      {loaded(0047, 1, 7).c_str(), bits(1)},
      {loaded(0044, 1, 7).c_str(), 1},
      {stored(0120, kBgra, "2.0, 0.5, -1.0, 0x3e4ccccd").c_str(), 0x33ff8000},
      {stored(0035, kRgba, "-200, 300").c_str(), 0x5a5a7f80},
      {stored(0057, kRgba, "1.0, -2.0").c_str(), 0xc0003c00},
  });
  check({"gfx1030", true}, {
      {loaded(6, kRgba, 0xfd).c_str(), -3U},
      {loaded(13, kRgba, 0x3e00).c_str(), bits(1.5)},
      {loaded(14, 5, 0x3300).c_str(), bits(0.2F)},
      {loaded(22, 1, 7).c_str(), bits(1)},
      {stored(60, kRgba, "1, 2, 3, 999").c_str(), 0xff030201},
  });
}

// FakeChip's shader clock stands at 0x76543210abcd, and its real-time counter near 0.
TEST(Instructions, TheShaderClockIsNotTheRealTimeCounter) {
  check({"gfx1030", true}, {
      {"s_memtime s[8:9];v_mov_b32 v0, s9", 0x7654},
      {"s_getreg_b32 s8, hwreg(HW_REG_SHADER_CYCLES);v_mov_b32 v0, s8", 0xabcd},
      {"s_memrealtime s[8:9];v_mov_b32 v0, s9", 0U},
  });
}
// clang-format on

// Where one instruction keeps the elements of its matrices, as AMD's examples of its use have it.
struct MatrixCase {
  const char* instruction;  // With A in v40, B in v44, and C and D in v0.
  char type;                // Of A and B: f32, f64, f16 or i8.
  u32 size, depth, blocks;
  u32 (*row_of)(u32 lane, u32 index);  // In C and D, counting through all blocks.
};

const MatrixCase kMatrixCases[] = {
    {"v_mfma_f32_16x16x4f32 v[0:3], v40, v44, v[0:3]", 'f', 16, 4, 1,
     [](u32 lane, u32 i) { return lane / 16 * 4 + i; }},
    {"v_mfma_f32_32x32x2f32 v[0:15], v40, v44, v[0:15]", 'f', 32, 2, 1,
     [](u32 lane, u32 i) { return i / 4 * 8 + lane / 32 * 4 + i % 4; }},
    {"v_mfma_f32_16x16x1f32 v[0:15], v40, v44, v[0:15]", 'f', 16, 1, 4,
     [](u32 lane, u32 i) { return i / 4 * 16 + lane / 16 * 4 + i % 4; }},
    {"v_mfma_f32_4x4x1f32 v[0:3], v40, v44, v[0:3]", 'f', 4, 1, 16,
     [](u32 lane, u32 i) { return lane / 4 * 4 + i; }},
    {"v_mfma_f32_16x16x16f16 v[0:3], v[40:41], v[44:45], v[0:3]", 'h', 16, 16, 1,
     [](u32 lane, u32 i) { return lane / 16 * 4 + i; }},
    {"v_mfma_i32_32x32x8i8 v[0:15], v40, v44, v[0:15]", 'b', 32, 8, 1,
     [](u32 lane, u32 i) { return i / 4 * 8 + lane / 32 * 4 + i % 4; }},
    {"v_mfma_f64_16x16x4f64 v[0:7], v[40:41], v[44:45], v[0:7]", 'd', 16, 4, 1,
     [](u32 lane, u32 i) { return i * 4 + lane / 16; }},
    {"v_mfma_f64_4x4x4f64 v[0:1], v[40:41], v[44:45], v[0:1]", 'd', 4, 4, 4,
     [](u32 lane, u32) { return lane / 4 % 4 * 4 + lane / 16; }},
};

uint64_t encode(char type, int value) {
  constexpr uint16_t kHalves[] = {0, 0x3c00, 0x4000, 0x4200};
  switch (type) {
    case 'd':
      return std::bit_cast<uint64_t>(static_cast<double>(value));
    case 'f':
      return bits(value);
    case 'h':
      return kHalves[std::abs(value)] | (value < 0 ? 0x8000 : 0);
    default:
      return static_cast<u32>(value);
  }
}

TEST(Instructions, MatrixProducts) {
  const auto a = [](u32 row, u32 k) {
    return static_cast<int>((row * 5 + k * k + row / 3) % 7) - 3;
  };
  const auto b = [](u32 k, u32 column) {
    return static_cast<int>((column * column + k * 3) % 7) - 3;
  };
  for (const MatrixCase& shape : kMatrixCases) {
    Gpu gpu("gfx90a");
    const Array<std::array<u32, 48>> registers = gpu.allocate<std::array<u32, 48>>(64);
    const u32 width = shape.size * shape.blocks;
    const u32 per_lane = shape.depth * width / 64;
    const u32 results = shape.size * width / 64;
    const char result_type = shape.type == 'h' ? 'f' : shape.type;
    const size_t result_bytes = shape.type == 'd' ? 8 : 4;
    const auto put = [&](u32 lane, u32 first, u32 index, size_t bytes, uint64_t value) {
      std::memcpy(reinterpret_cast<char*>(&registers[lane][first]) + index * bytes, &value, bytes);
    };
    for (u32 lane = 0; lane < 64; ++lane) {
      for (u32 i = 0; i < per_lane; ++i) {
        const u32 k = lane / width * per_lane + i;
        const size_t bytes = shape.type == 'h' ? 2 : shape.type == 'b' ? 1 : result_bytes;
        put(lane, 40, i, bytes, encode(shape.type, a(lane % width, k)));
        put(lane, 44, i, bytes, encode(shape.type, b(k, lane % width)));
      }
      for (u32 i = 0; i < results; ++i)
        put(lane, 0, i, result_bytes, encode(result_type, 100 * i + lane));
    }

    engine::Grid grid = gpu.prepare(assemble({"gfx90a"}, fmt::format(R"(
        v_mul_u32_u24 v48, 192, v0
        .irp i, 0, 4, 8, 12, 40, 44
          global_load_dwordx4 v[\i:\i+3], v48, s[0:1] offset:4*\i
        .endr
        {}
        .irp i, 0, 4, 8, 12
          global_store_dwordx4 v48, v[\i:\i+3], s[0:1] offset:4*\i
        .endr
        s_endpgm)",
                                                                     shape.instruction)),
                                    64);
    grid.dispatch.rsrc2 = 2 << 1;
    std::memcpy(grid.dispatch.user_sgprs.data(), &registers.address, sizeof registers.address);
    ASSERT_TRUE(gpu.run(grid));

    for (u32 lane = 0; lane < 64; ++lane) {
      for (u32 i = 0; i < results; ++i) {
        const u32 row = shape.row_of(lane, i);
        int sum = 100 * i + lane;
        for (u32 k = 0; k < shape.depth; ++k)
          sum += a(row, k) * b(k, row / shape.size * shape.size + lane % shape.size);
        uint64_t got = 0;
        std::memcpy(&got, &registers[lane][i * result_bytes / 4], result_bytes);
        ASSERT_EQ(got, encode(result_type, sum)) << shape.instruction << ", lane " << lane;
      }
    }
  }
}

}  // namespace
}  // namespace kfdkit::isa::test
