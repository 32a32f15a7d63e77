// SPDX-License-Identifier: MIT
//
// A buffer descriptor is four SGPRs that give a buffer's address, its size, the layout of its
// records and the format of its elements. Kernels compute descriptors while they run, so back ends
// must read them then, with the functions here.
#pragma once

#include "engine/isa/lanes.h"

namespace kfdkit::isa {

// Each generation has the fields of its image and sampler descriptors in other places.
enum class ImageGeneration : uint8_t { kGfx8, kGfx9, kGfx10 };

// How a target reads descriptors.
struct DescriptorRules {
  bool has_oob_select = false;  // The descriptor's OOB_SELECT field chooses the range check.
  // The descriptor has one FORMAT field, in place of DATA_FORMAT and NUM_FORMAT.
  bool has_unified_format = false;
  bool size_is_in_bytes = false;  // NUM_RECORDS counts bytes even with an index, unless swizzled.
  ImageGeneration images = ImageGeneration::kGfx9;
};

// How records lie in memory. Swizzled records are cut into dwords, and the dwords of 2^group_bits
// consecutive records are interleaved. Private memory is a swizzled record for each lane.
struct RecordLayout {
  u64 base;
  u32 stride;
  bool swizzled;
  u32 group_bits;
};

// A descriptor as one instruction sees it.
struct Buffer {
  // What must be in range. The first four are the values of OOB_SELECT.
  enum Check { kIndexAndOffset, kIndex, kNotEmpty, kOffset, kLinearOffset, kAlways, kNever };

  // The parts of an instruction that change how it reads a descriptor.
  struct Use {
    u32 scalar_offset;
    bool has_index;
    bool is_formatted;
  };

  RecordLayout layout;
  u32 records;     // NUM_RECORDS, less the scalar offset where it counts bytes.
  bool adds_lane;  // ADD_TID: each lane adds its own number to the index.
  Check check;
};

[[gnu::always_inline]] inline Buffer read_descriptor(const u32* words, DescriptorRules rules,
                                                     Buffer::Use use) {
  Buffer buffer = {.layout = {.base = (u64{words[1] & 0xffff} << 32 | words[0]) + use.scalar_offset,
                              .stride = words[1] >> 16 & 0x3fff,
                              .swizzled = words[1] >> 31 != 0,
                              .group_bits = 3 + (words[3] >> 21 & 3)},
                   .records = words[2],
                   .adds_lane = (words[3] >> 23 & 1) != 0,
                   .check = Buffer::kOffset};
  RecordLayout& layout = buffer.layout;

  if (rules.has_oob_select)
    buffer.check = static_cast<Buffer::Check>(words[3] >> 28 & 3);
  else if (buffer.adds_lane && !use.has_index)  // Private memory.
    buffer.check = Buffer::kAlways;
  else if (use.has_index && layout.stride != 0)
    buffer.check =
        rules.size_is_in_bytes && !layout.swizzled ? Buffer::kLinearOffset : Buffer::kIndex;

  // Format 0 means that no buffer is bound, even to an instruction that does not use the format.
  bool bound = (words[3] >> 12 & 0x7f) != 0;
  if (!rules.has_unified_format) {
    // With ADD_TID, DATA_FORMAT holds the upper bits of the stride instead.
    const u32 data_format = words[3] >> 15 & 0xf;
    const bool extends_stride = buffer.adds_lane && !use.is_formatted;
    layout.stride |= extends_stride ? data_format << 14 : 0;
    bound = extends_stride || data_format != 0;
  }

  if (buffer.check == Buffer::kOffset || buffer.check == Buffer::kLinearOffset)
    buffer.records -= use.scalar_offset < buffer.records ? use.scalar_offset : buffer.records;
  if (buffer.check == Buffer::kOffset && rules.has_oob_select && layout.swizzled &&
      layout.stride != 0)
    buffer.check = Buffer::kIndexAndOffset;
  if (!bound)
    buffer.check = Buffer::kNever;
  return buffer;
}

}  // namespace kfdkit::isa
