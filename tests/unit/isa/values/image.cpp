// SPDX-License-Identifier: MIT
//
// Image instructions, on formats that need no conversion. The references for sampling follow the
// OpenCL specification's chapter "Image Addressing and Filtering".
#include <algorithm>
#include <cmath>
#include <cstring>

#include "tests/unit/isa/image_descriptors.h"
#include "tests/unit/isa/values/atomics.h"
#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {
namespace {

// The image's descriptor is in s[8:15], the sampler in s[16:19], and the address begins in v0.
constexpr unsigned kImageSgpr = 8;
constexpr unsigned kSamplerSgpr = 16;
constexpr unsigned kRowBytes = 256;

using Place = std::array<i32, 3>;

constexpr ImageSpec kLayers = {ImageSpec::k2DArray, kRgba32Uint, 9, 5, 2, kRowBytes / 16};
constexpr ImageSpec kVolume = {ImageSpec::k3D, kRgba32Float, 8, 4, 2, kRowBytes / 16};
constexpr ImageSpec kPlane = {ImageSpec::k2D, kRgba32Float, 8, 4, 1, kRowBytes / 16};

// An image begins at a multiple of 256 bytes.
size_t image_offset(const State& state) { return -state.memory_address % 256; }

void bind_image(State& state, const ImageSpec& image, unsigned generation) {
  std::ranges::copy(image.words(generation, state.memory_address + image_offset(state)),
                    &state.s[kImageSgpr]);
}

Place extent_of(const ImageSpec& image) {
  return {static_cast<i32>(image.width), static_cast<i32>(image.height),
          static_cast<i32>(image.slices)};
}

// The bytes of an element of 16, or null outside the image.
u8* element_at(State& state, const ImageSpec& image, Place place) {
  for (size_t axis = 0; axis < place.size(); ++axis) {
    if (place[axis] < 0 || place[axis] >= extent_of(image)[axis])
      return nullptr;
  }
  return &state.memory[image_offset(state) + (place[2] * image.height + place[1]) * kRowBytes +
                       place[0] * 16];
}

u32 channel_at(State& state, const ImageSpec& image, Place place, unsigned channel) {
  u32 bits = 0;
  if (const u8* element = element_at(state, image, place))
    std::memcpy(&bits, element + 4 * channel, sizeof bits);
  return bits;
}

// The assembler wants the exact number of address registers on gfx10, and takes four before.
std::string address_operand(const Cases& cases, unsigned count) {
  return registers('v', 0, 32 * (cases.generation() >= 10 ? count : count > 4 ? 8 : 4));
}

void add_image_transfer(Cases& cases, bool stores, bool has_level, unsigned dmask) {
  const auto prepare = [generation = cases.generation()](State& state, Random& random) {
    bind_image(state, kLayers, generation);
    for (unsigned lane = 0; lane < state.lanes; ++lane) {  // No two share a texel.
      const bool is_stray = random() % 8 == 0;
      state.v[0][lane] = lane % 11 - 1;
      state.v[1][lane] = lane / 11;
      state.v[2][lane] = is_stray ? random() % 2 * 3 - 1 : random() % 2;
      state.v[3][lane] = random() % 8 == 0;
    }
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      Place place;
      for (size_t axis = 0; axis < place.size(); ++axis)
        place[axis] = state.v[axis][lane];
      if (has_level && state.v[3][lane] != 0)
        place[0] = -1;
      u8* const element = element_at(state, kLayers, place);
      for (unsigned channel = 0, next = kResult; channel < 4; ++channel) {
        u32 absent = 0;
        u32& data = (dmask >> channel & 1) != 0 ? state.v[next++][lane] : absent;
        if (!stores)
          data = channel_at(state, kLayers, place, channel);
        else if (element)
          std::memcpy(element + 4 * channel, &data, sizeof data);
      }
    });
  };
  cases.add(
      {fmt::format("image_{}{} {}, {}, s[8:15] dmask:{}{} unorm{}", stores ? "store" : "load",
                   has_level ? "_mip" : "", registers('v', kResult, 32 * std::popcount(dmask)),
                   address_operand(cases, 3 + has_level), dmask,
                   cases.generation() >= 10 ? kLayers.modifier(10) : "",
                   cases.generation() >= 10 ? "" : kLayers.modifier(9)),
       prepare, reference});
}

void add_image_atomic(Cases& cases, const Atomic& atomic) {
  const unsigned bits = atomic.operation.result.bits;
  const unsigned count = atomic.operation.sources.size() - 1;
  const ImageSpec image = {ImageSpec::k1D, bits == 32 ? kR32Uint : kRg32Uint, 60};
  const auto place = [=](size_t i) -> unsigned { return kResult + (count - i) * bits / 32; };
  const auto element = [=](State& state, unsigned lane) {
    return &state.memory[image_offset(state) + lane * bits / 8];
  };

  const auto prepare = [=, generation = cases.generation()](State& state, Random& random) {
    bind_image(state, image, generation);
    state.for_active_lanes([&](unsigned lane) {
      const Operands operands = draw_for(atomic, random);
      state.v[0][lane] = lane;
      std::memcpy(element(state, lane), operands.data(), bits / 8);
      for (size_t i = 1; i <= count; ++i)
        state.set_vector(place(i), lane, bits, operands[i]);
    });
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      Operands operands = {};
      for (size_t i = 1; i <= count; ++i)
        operands[i] = state.vector(place(i), lane, bits);
      if (lane < image.width) {
        std::memcpy(operands.data(), element(state, lane), bits / 8);
        const u64 updated = atomic.operation.apply(operands);
        std::memcpy(element(state, lane), &updated, bits / 8);
      }
      state.set_vector(kResult, lane, bits, operands[0]);
    });
  };

  // Both sizes have the same mnemonic.
  std::string names = "image_atomic_" + atomic.in_memory;
  if (const size_t suffix = names.find("_x2"); suffix != names.npos)
    names.erase(suffix, 3);
  for (const std::string& name : cases.present(names)) {
    cases.add({fmt::format("{} {}, v0, s[8:15] dmask:{}{} unorm glc", name,
                           registers('v', kResult, count * bits), low_bits(count * bits / 32),
                           image.modifier(cases.generation())),
               prepare,
               reference,
               {},
               4});
  }
}

// The texels on either side of a coordinate, and the weight of the second.
struct Span {
  std::array<i32, 2> texels;
  double weight;
};

Span opencl_span(const SamplerSpec& sampler, double s, i32 size) {
  double u = sampler.is_normalized ? s * size : s;
  if (sampler.mode == SamplerSpec::kRepeat)
    u = (s - std::floor(s)) * size;
  else if (sampler.mode == SamplerSpec::kMirror)
    u = std::abs(s - 2 * std::rint(s / 2)) * size;
  if (sampler.is_linear)
    u -= 0.5;
  const i32 first = std::floor(u);
  Span span = {{first, first + 1}, sampler.is_linear ? u - first : 0};
  for (i32& texel : span.texels) {
    if (sampler.mode == SamplerSpec::kRepeat)
      texel = (texel + size) % size;
    else if (sampler.mode != SamplerSpec::kBorder)
      texel = std::clamp(texel, 0, size - 1);
  }
  return span;
}

// Each of OpenCL's samplers in turn.
SamplerSpec sampler_of_round(unsigned round) {
  constexpr SamplerSpec::Mode kModes[] = {SamplerSpec::kRepeat, SamplerSpec::kMirror,
                                          SamplerSpec::kEdge,   SamplerSpec::kBorder,
                                          SamplerSpec::kEdge,   SamplerSpec::kBorder};
  const unsigned turn = round / 4;  // Four rounds in a row have different lanes active.
  return {kModes[turn % 6], turn / 6 % 2 != 0, turn % 6 < 4};
}
constexpr unsigned kSamplerRounds = 48;

// The texels are small integers, and the coordinates odd sixteenths of a texel. So every sum is
// exact, and no coordinate lies between two texels.
void prepare_sampling(State& state, Random& random, const ImageSpec& image, unsigned first_vgpr) {
  const SamplerSpec sampler = sampler_of_round(state.round);
  std::ranges::copy(sampler.words(), &state.s[kSamplerSgpr]);
  for (size_t at = 0; at < state.memory.size(); at += sizeof(float)) {
    const float value = random() % 1000;
    std::memcpy(&state.memory[at], &value, sizeof value);
  }
  for (unsigned axis = 0; axis < 3; ++axis) {
    const i32 size = extent_of(image)[axis];
    for (u32& coordinate : state.v[first_vgpr + axis]) {
      const float u = (random() % (32 * size) * 2 + 1) / 16.0F - 1.5F * size;
      coordinate = to_bits(sampler.is_normalized ? u / size : u);
    }
  }
}

std::string sampling_code(const Cases& cases, const std::string& name, const ImageSpec& image,
                          unsigned address_count, unsigned dmask) {
  return fmt::format("{} v[8:11], {}, s[8:15], s[16:19] dmask:{}{}", name,
                     address_operand(cases, address_count), dmask,
                     image.modifier(cases.generation()));
}

// The address has `before` registers before the coordinates, and `after` after them.
void add_image_sample(Cases& cases, const std::string& name, const ImageSpec& image,
                      unsigned before, unsigned after) {
  const unsigned axes = image.type == ImageSpec::k3D ? 3 : 2;
  const auto prepare = [=, generation = cases.generation()](State& state, Random& random) {
    bind_image(state, image, generation);
    prepare_sampling(state, random, image, before);
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      std::array<Span, 3> spans = {};
      for (unsigned axis = 0; axis < axes; ++axis)
        spans[axis] =
            opencl_span(sampler_of_round(state.round),
                        std::bit_cast<float>(state.v[before + axis][lane]), extent_of(image)[axis]);
      for (unsigned channel = 0; channel < 4; ++channel) {
        const auto along = [&](unsigned axis, auto value) {
          const Span& span = spans[axis];
          return (1 - span.weight) * value(span.texels[0]) + span.weight * value(span.texels[1]);
        };
        const float sum = along(2, [&](i32 z) {
          return along(1, [&](i32 y) {
            return along(0, [&](i32 x) {
              return std::bit_cast<float>(channel_at(state, image, {x, y, z}, channel));
            });
          });
        });
        state.v[kResult + channel][lane] = to_bits(sum);
      }
    });
  };
  cases.add({sampling_code(cases, name, image, before + axes + after, 15),
             prepare,
             reference,
             {},
             kSamplerRounds});
}

// The order of the four texels is that of OpenGL's textureGather().
void add_image_gather(Cases& cases, const std::string& name, unsigned after, unsigned channel) {
  const auto prepare = [generation = cases.generation()](State& state, Random& random) {
    bind_image(state, kPlane, generation);
    prepare_sampling(state, random, kPlane, 0);
    state.s[kSamplerSgpr] = SamplerSpec{SamplerSpec::kRepeat, false, true}.words()[0];
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      const auto texels = [&](unsigned axis) {
        return opencl_span({SamplerSpec::kRepeat, true, true},
                           std::bit_cast<float>(state.v[axis][lane]), extent_of(kPlane)[axis])
            .texels;
      };
      const auto [i0, i1] = texels(0);
      const auto [j0, j1] = texels(1);
      unsigned next = kResult;
      for (const Place& place : {Place{i0, j1}, Place{i1, j1}, Place{i1, j0}, Place{i0, j0}})
        state.v[next++][lane] = channel_at(state, kPlane, place, channel);
    });
  };
  cases.add({sampling_code(cases, name, kPlane, 2 + after, 1 << channel), prepare, reference});
}

void add_image_size(Cases& cases) {
  cases.add(
      {"image_get_resinfo v[8:11], v0, s[8:15] dmask:15" + kVolume.modifier(cases.generation()),
       [generation = cases.generation()](State& state, Random&) {
         bind_image(state, kVolume, generation);
         state.v[0] = {};
       },
       [](State& state) {
         state.for_active_lanes([&](unsigned lane) {
           unsigned next = kResult;
           for (const u32 value : {kVolume.width, kVolume.height, kVolume.slices, 1U})
             state.v[next++][lane] = value;
         });
       }});
}

}  // namespace

void add_image_cases(Cases& cases) {
  for (const bool stores : {false, true}) {
    add_image_transfer(cases, stores, false, 0b1111);
    add_image_transfer(cases, stores, true, 0b1010);
  }
  for (const Atomic& atomic : atomics())
    add_image_atomic(cases, atomic);
  add_image_sample(cases, "image_sample", kVolume, 0, 0);
  add_image_sample(cases, "image_sample_lz", kPlane, 0, 0);
  add_image_sample(cases, "image_sample_l", kVolume, 0, 1);
  add_image_sample(cases, "image_sample_d", kPlane, 4, 0);
  add_image_sample(cases, "image_sample_d_g16", kPlane, 2, 0);
  add_image_gather(cases, "image_gather4", 0, 0);
  add_image_gather(cases, "image_gather4_l", 1, 3);
  add_image_gather(cases, "image_gather4_lz", 0, 1);
  add_image_size(cases);
}

}  // namespace kfdkit::isa::test::values
