// SPDX-License-Identifier: MIT
//
// Images against worked values: formats, layouts, address modes, forms of address, and refusals.
// Conversions follow the OpenCL specification's "Conversion Rules", and the address modes that
// OpenCL lacks follow OpenGL's extension EXT_texture_mirror_clamp.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "tests/unit/isa/image_descriptors.h"
#include "tests/unit/isa/instructions/check.h"

namespace kfdkit::isa::test {
namespace {

using Four = std::array<u32, 4>;

Four floats(float r, float g, float b, float a) { return {bits(r), bits(g), bits(b), bits(a)}; }

// Runs one instruction in one lane. Its address is in v[0:3], its data in v[4:7], the image's
// descriptor in s[0:7], and the sampler in s[8:11].
class Images : public testing::TestWithParam<std::string> {
 protected:
  void use(const ImageSpec& spec) {
    image = spec;
    descriptor = spec.words(generation, memory.address);
  }

  Four run(const std::string& instruction, Four address, Four data = {}) {
    if (!grids.contains(instruction)) {
      const std::string source = fmt::format(
          "buffer_load_dwordx4 v[0:3], off, s[12:15], 0\n"
          "buffer_load_dwordx4 v[4:7], off, s[12:15], 16\n{}\n"
          "buffer_store_dwordx4 v[4:7], off, s[12:15], 16\ns_endpgm",
          instruction);
      grids[instruction] = gpu.prepare(assemble({GetParam().c_str()}, source), 1);
    }
    engine::Grid& grid = grids[instruction];
    const Four buffer = {static_cast<u32>(registers.address),
                         static_cast<u32>(registers.address >> 32), 32, raw_dwords(gpu.target())};
    std::ranges::copy(descriptor, grid.dispatch.user_sgprs.begin());
    std::ranges::copy(sampler, &grid.dispatch.user_sgprs[8]);
    std::ranges::copy(buffer, &grid.dispatch.user_sgprs[12]);
    grid.dispatch.rsrc2 = 16 << 1;
    registers[0] = address;
    registers[1] = data;
    EXPECT_TRUE(gpu.run(grid));
    return registers[1];
  }

  std::string coordinates() const {
    const bool has_three = image.type == ImageSpec::k3D || image.type == ImageSpec::k2DArray;
    return has_three ? "v[0:2]" : image.type == ImageSpec::k1D ? "v0" : "v[0:1]";
  }
  Four transfer(const char* name, Four address, Four data, bool d16 = false) {
    return run(fmt::format("{} {}, {}, s[0:7] dmask:15{}{}", name,
                           d16 && generation > 8 ? "v[4:5]" : "v[4:7]", coordinates(),
                           image.modifier(generation), d16 ? " d16" : ""),
               address, data);
  }
  Four load(Four address = {}) { return transfer("image_load", address, {}); }
  void store(Four data, Four address = {}) { transfer("image_store", address, data); }
  Four sample(float x, float y = 0, float z = 0) {
    return run(fmt::format("image_sample v[4:7], {}, s[0:7], s[8:11] dmask:15{}", coordinates(),
                           image.modifier(generation)),
               floats(x, y, z, 0));
  }
  float sample_red(float x, float y = 0) { return std::bit_cast<float>(sample(x, y)[0]); }

  // A row of the floats 10, 20, 30 and 40.
  void use_ramp() {
    use({ImageSpec::k1D, kR32Float, 4});
    std::ranges::copy(floats(10, 20, 30, 40), memory.begin());
  }

  template <class Body>
  void expect_refusal(const std::string& reason, Body body) {
    EXPECT_THAT(body, testing::ThrowsMessage<ShaderError>(testing::AllOf(
                          testing::HasSubstr("image_"), testing::HasSubstr(reason))));
  }

  Gpu gpu{GetParam()};
  const unsigned generation = generation_of(gpu.target());
  const Array<u32> memory = gpu.allocate<u32>(4096);
  const Array<Four> registers = gpu.allocate<Four>(2);
  std::map<std::string, engine::Grid> grids;
  ImageSpec image;
  std::array<u32, 8> descriptor = {};
  Four sampler = SamplerSpec().words();
};

TEST_P(Images, FormatsConvertBothWays) {
  constexpr u32 kBgr1 = 01456;  // How ROCr orders OpenCL's CL_RGB.
  const struct {
    FormatNumbers format;
    u32 selectors;
    u32 element;
    Four components;
  } rows[] = {
      {{1, 0, 1}, 04000, 0x33, floats(0, 0, 0, 0.2)},                      // A, UNORM_INT8
      {{10, 0, 56}, 07456, 0xff336600, floats(0.2, 0.4, 0, 1)},            // BGRA, UNORM_INT8
      {{3, 1, 15}, 01054, 0x7f81, floats(-1, 1, 0, 1)},                    // RG, SNORM_INT8
      {{2, 0, 7}, 01444, 0x3333, floats(0.2, 0.2, 0.2, 1)},                // LUMINANCE, UNORM_INT16
      {{5, 7, 29}, 01054, 0xc0003800, floats(0.5, -2, 0, 1)},              // RG, HALF_FLOAT
      {{10, 5, 61}, 07654, 0x80ff017f, {127, 1, -1U, -128U}},              // RGBA, SIGNED_INT8
      {{2, 4, 11}, 01004, 0xfffe, {65534, 0, 0, 1}},                       // R, UNSIGNED_INT16
      {{16, 0, 133}, kBgr1, 0xf800 | 21 << 5, floats(1, 1 / 3.0F, 0, 1)},  // UNORM_SHORT_565
      {{17, 0, 134}, kBgr1, 0x7c00 | 1, floats(1, 0, 1 / 31.0F, 1)},       // UNORM_SHORT_555
      {{9, 0, 50}, kBgr1, 341 << 20 | 1023, floats(1 / 3.0F, 0, 1, 1)},    // UNORM_INT_101010
      {{8, 4, 48}, 07654, 5U << 22 | 6 << 12 | 7 << 2 | 3, {3, 7, 6, 5}},  // 10_10_10_2
  };
  for (const auto& row : rows) {
    use({.format = row.format, .selectors = row.selectors});
    memory[0] = 0;
    store(row.components);
    EXPECT_EQ(memory[0], row.element) << row.format.format;
    EXPECT_EQ(load(), row.components) << row.format.format;
  }
}

TEST_P(Images, AStoreSaturatesAndRoundsToEven) {
  use({.format = {10, 0, 56}});
  store(floats(-1, 2, NAN, 0.5));
  EXPECT_EQ(memory[0], 0x8000ff00);
  use({.format = {10, 5, 61}});
  store({1000, -1000U, 5, -5U});
  EXPECT_EQ(memory[0], 0xfb05807f);
}

TEST_P(Images, SrgbIsDecodedBeforeFilteringExceptInAlpha) {
  use({ImageSpec::k1D, {10, 9, 130}, 2});
  memory[0] = 0x33ff0abc;
  const Four colour = load();
  EXPECT_NEAR(std::bit_cast<float>(colour[0]), 0.502886, 1e-6);
  EXPECT_NEAR(std::bit_cast<float>(colour[1]), 0.003035, 1e-6);
  EXPECT_EQ(colour[2], bits(1));
  EXPECT_EQ(colour[3], bits(0.2));
  sampler = SamplerSpec{.is_linear = true}.words();
  EXPECT_EQ(sample(1)[2], bits(0.5));
  expect_refusal("sRGB", [&] { store({}); });
}

TEST_P(Images, D16DataIsPackedExceptOnGfx8) {
  const Four halves =
      generation == 8 ? Four{0x3c00, 0xc000, 0x3800, 0} : Four{0xc0003c00, 0x00003800};
  use({.format = kRgba32Float});
  transfer("image_store", {}, halves, true);
  EXPECT_EQ(load(), floats(1, -2, 0.5, 0));
  memory[0] = bits(1.0009);  // The manuals say that an f32 is truncated.
  EXPECT_EQ(transfer("image_load", {}, {}, true), halves);
}

TEST_P(Images, EachTypeHasItsOwnCoordinates) {
  std::iota(memory.begin(), memory.end(), 0);
  use({ImageSpec::k2D, kR32Uint, 5, 3, 1, 128});
  EXPECT_EQ(load({4, 2, 9})[0], 2 * 128 + 4);
  use({ImageSpec::k3D, kR32Uint, 5, 3, 2});
  EXPECT_EQ(load({4, 2, 1})[0], (3 + 2) * 64 + 4);
  use({.type = ImageSpec::k1DArray, .width = 5, .slices = 4, .first_layer = 1});
  EXPECT_EQ(load({4, 2})[0], 3 * 64 + 4);
  EXPECT_EQ(load({4, 3})[0], 0);
  // A sample rounds the layer to even, and clamps it.
  EXPECT_EQ(sample(4, 0.5)[0], 1 * 64 + 4);
  EXPECT_EQ(sample(4, 1.5)[0], 3 * 64 + 4);
  EXPECT_EQ(sample(4, 70)[0], 3 * 64 + 4);
}

// x = -1 in every lane takes a shortcut, which must leave nothing of the load before it.
TEST_P(Images, AWholeWaveLeftOfTheImageReadsZeroes) {
  use({ImageSpec::k1D, kRgba32Uint, 4});
  std::ranges::fill(memory, 7);
  const std::string source =
      fmt::format(R"(
      s_mov_b64 exec, -1
      v_mov_b32 v0, 0
      {0}
      v_mov_b32 v0, -1
      {0}
      s_mov_b64 exec, 1)",
                  "image_load v[4:7], v0, s[0:7] dmask:15" + image.modifier(generation));
  EXPECT_EQ(run(source, {}), Four{});
}

TEST_P(Images, ATiledImageKeepsEveryTexelWithinItsSize) {
  use({.type = ImageSpec::k3D, .width = 3, .height = 2, .slices = 2, .swizzle_mode = 22});
  const u32 room = generation == 8 ? 64 * 2 * 2 : 3 * 2 * 2;  // gfx8 has only linear layouts.
  for (u32 i = 0; i < 12; ++i)
    store({i + 1}, {i % 3, i / 3 % 2, i / 6});
  for (u32 i = 0; i < 12; ++i)
    EXPECT_EQ(load({i % 3, i / 3 % 2, i / 6})[0], i + 1);
  EXPECT_THAT(memory.subspan(room), testing::Each(0));
}

TEST_P(Images, AddressModes) {
  using enum SamplerSpec::Mode;
  const struct {
    SamplerSpec::Mode mode;
    std::array<float, 3> nearest;  // At -1.5, 4.5 and 9.5 texels.
    std::array<float, 2> linear;   // At -0.25 and 6.
  } rows[] = {
      {kRepeat, {30, 10, 20}, {32.5, 25}},  {kMirror, {20, 40, 20}, {10, 25}},
      {kEdge, {10, 40, 40}, {10, 40}},      {kMirrorOnceEdge, {20, 40, 40}, {10, 40}},
      {kHalfBorder, {10, 40, 40}, {5, 20}}, {kMirrorOnceHalfBorder, {20, 40, 40}, {10, 20}},
      {kBorder, {0, 0, 0}, {2.5, 0}},       {kMirrorOnceBorder, {20, 0, 0}, {10, 0}},
  };
  use_ramp();
  for (const auto& row : rows) {
    sampler = SamplerSpec{row.mode, false, true}.words();
    EXPECT_EQ((std::array{sample_red(-1.5 / 4), sample_red(4.5 / 4), sample_red(9.5 / 4)}),
              row.nearest)
        << row.mode;
    sampler = SamplerSpec{row.mode, true, true}.words();
    EXPECT_EQ((std::array{sample_red(-0.25 / 4), sample_red(6.0 / 4)}), row.linear) << row.mode;
  }
}

// From image_sample.h of rocjitsu, AMD's emulator.
TEST_P(Images, CoordinatesHaveEightBitsAfterThePoint) {
  use_ramp();
  EXPECT_EQ(sample_red(0.997), 10);
  EXPECT_EQ(sample_red(0.999), 20);
  EXPECT_EQ(sample_red(NAN), 10);
  EXPECT_EQ(sample_red(INFINITY), 40);
  sampler[0] |= 1 << 27;  // TRUNC_COORD
  EXPECT_EQ(sample_red(0.999), 10);
  sampler = SamplerSpec{SamplerSpec::kRepeat, true, false}.words();
  EXPECT_EQ(sample_red(0.6), 10 + 10 * 26 / 256.0);
  EXPECT_EQ(sample_red(5.5), 40);  // Coordinates in texels do not repeat.
}

TEST_P(Images, BorderColours) {
  const auto border = [&](u32 type) {
    sampler = SamplerSpec{.mode = SamplerSpec::kBorder, .border = type}.words();
    return sample(-1);
  };
  use({.format = {10, 0, 56}});
  EXPECT_EQ(border(0), floats(0, 0, 0, 0));
  EXPECT_EQ(border(1), floats(0, 0, 0, 1));
  EXPECT_EQ(border(2), floats(1, 1, 1, 1));
  use({.format = kR32Uint, .selectors = 01004});  // OpenCL's border for CL_R is opaque.
  EXPECT_EQ(border(0), (Four{0, 0, 0, 1}));
}

TEST_P(Images, AddressesOfHalvesAndInLists) {
  std::iota(memory.begin(), memory.end(), 0);
  use({ImageSpec::k3D, kR32Uint, 5, 3, 2});
  const auto fetch = [&](const char* code, const char* modifier, Four address) {
    return run(fmt::format("{} dmask:1{}{}", code, image.modifier(generation), modifier),
               address)[0];
  };
  constexpr u32 kExpected = (3 + 2) * 64 + 4;
  if (generation == 8) {
    expect_refusal("r128", [&] { fetch("image_load v4, v[0:2], s[0:7]", " r128", {}); });
    return;
  }
  EXPECT_EQ(fetch("image_load v4, v[0:1], s[0:7]", " a16", {2 << 16 | 4, 7 << 16 | 1}), kExpected);
  EXPECT_EQ(fetch("image_sample v4, v[0:1], s[0:7], s[8:11]", " a16", {0x4100'4480, 0x3e00}),
            kExpected);
  if (generation >= 10) {
    EXPECT_EQ(fetch("image_load v4, [v3, v0, v2], s[0:7]", "", {2, 9, 1, 4}), kExpected);
    // image_load v4, v[255:257], s[0:7] dmask:1 dim:SQ_RSRC_IMG_3D, which no assembler takes.
    expect_refusal("not a vector register", [&] { run(".long 0xf0000110, 0x000004ff", {}); });
  }
}

TEST_P(Images, ADescriptorOfZeroesIsUnbound) {
  EXPECT_EQ(transfer("image_load", {}, {1, 2, 3, 4}), Four{});
  EXPECT_EQ(sample(0), Four{});
  EXPECT_NO_THROW(store({1, 2, 3, 4}));  // Address 0 is not mapped.
}

TEST_P(Images, AnImageReachesOnlyTheClientsMemory) {
  image = {ImageSpec::k3D, kRgba32Uint, 16384, 16384, 8192, 16384};
  const auto error_at = [&](u64 base) {
    descriptor = image.words(generation, base);
    try {
      store({}, {16383, 16383, 8191});
    } catch (const ShaderError& error) {
      return error.kind;
    }
    throw std::logic_error("the store did not fail");
  };
  EXPECT_EQ(error_at(0x1000), ShaderError::Kind::kMemoryFault);
  EXPECT_EQ(error_at(0xffff'ffff'ff00), ShaderError::Kind::kApertureViolation);
}

TEST_P(Images, WhatIsMissingIsNamed) {
  const auto refuses_image = [&](const std::string& reason, unsigned word, u32 flipped) {
    use({});
    descriptor[word] ^= flipped;
    expect_refusal(reason, [&] { load(); });
  };
  refuses_image("LAST_LEVEL is 3", 3, 3 << 16);
  refuses_image("a cube map", 3, 2 << 28);
  refuses_image("a multisampled image", 3, 7 << 28);
  refuses_image("a buffer in place of an image", 3, 8U << 28);
  refuses_image("a compressed image", 6, 1 << 21);
  use({.type = ImageSpec::k3D, .slices = 2, .first_layer = 1});
  expect_refusal("BASE_ARRAY is 1", [&] { load(); });
  use({.format = {35, 0, 169}});  // BC1
  expect_refusal(generation >= 10 ? "FORMAT is 169" : "DATA_FORMAT is 35", [&] { load(); });

  const auto refuses_sampler = [&](const std::string& reason, unsigned word, u32 set) {
    sampler = SamplerSpec().words();
    sampler[word] |= set;
    expect_refusal(reason, [&] { sample(0); });
  };
  use({});
  refuses_sampler("linear filtering of integers", 2, 5 << 20);
  refuses_sampler("anisotropic", 2, 10 << 20);
  refuses_sampler("XY_MIN_FILTER", 2, 1 << 22);
  refuses_sampler("FILTER_MODE is 2", 0, 2 << 29);
  refuses_sampler("a table of border colours", 3, 3U << 30);

  expect_refusal("elements of another size", [&] {
    run("image_atomic_add v[4:5], v[0:1], s[0:7] dmask:3" + image.modifier(generation), {});
  });
}

INSTANTIATE_TEST_SUITE_P(, Images, testing::ValuesIn(target_names()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kfdkit::isa::test
