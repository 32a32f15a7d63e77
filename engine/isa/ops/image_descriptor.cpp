// SPDX-License-Identifier: MIT
#include "engine/isa/ops/image_descriptor.h"

#include <algorithm>

namespace kfdkit::isa {
namespace {

constexpr u32 kLinearRowAlignment = 256;  // In bytes, where a descriptor gives no pitch.

// Reads a field of a descriptor, whose bits are numbered across all its words.
u32 descriptor_field(const u32* words, unsigned first, unsigned bits) {
  const unsigned last = first + bits - 1;
  const u64 both = u64{words[last / 32]} << 32 | words[first / 32];
  return both >> first % 32 & ((u64{1} << bits) - 1);
}

// The fields whose place or meaning depends on the generation.
struct ImageFields {
  u32 width;
  u32 first_layer;
  u32 last_layer;
  u32 pitch;  // Zero if the descriptor gives none.
  bool is_linear;
  u32 max_mip = 0;
  u32 array_pitch = 0;
  u32 corner_samples = 0;
};

ImageFields read_image_fields(const u32* words, ImageGeneration generation) {
  const auto field = [&](unsigned first, unsigned bits) {
    return descriptor_field(words, first, bits);
  };
  const bool is_linear = field(116, 5) == 0;
  // On gfx8 only the driver's table says which layouts are linear. The pitch suits any of them.
  if (generation == ImageGeneration::kGfx8)
    return {field(64, 14) + 1, field(160, 13), field(173, 13), field(141, 14) + 1, true};
  if (generation == ImageGeneration::kGfx9)
    return {field(64, 14) + 1, field(160, 13), field(128, 13), field(141, 16) + 1,
            is_linear,         field(188, 4),  field(173, 4)};

  // An image with one slice has its pitch in place of its depth.
  const ImageType type = Image::type_in(words);
  const bool has_pitch = type == ImageType::k1D || type == ImageType::k2D;
  const u32 width = field(62, 14) + 1;
  const u32 pitch = has_pitch && field(128, 14) >= width ? field(128, 14) + 1 : 0;
  return {width,     field(144, 13), field(128, 13), pitch,
          is_linear, field(164, 4),  field(160, 4),  field(183, 1)};
}

void require_zero(const char* feature, const char* field, u32 value) {
  if (value != 0)
    throw UnsupportedDescriptor{feature, field, value};
}

void refuse_unsupported(const u32* words, const ImageFields& fields) {
  const u32 type = words[3] >> 28;
  if (type < 8)
    throw UnsupportedDescriptor{"a buffer in place of an image", "TYPE", type};
  if (Image::type_in(words) == ImageType::kCube)
    throw UnsupportedDescriptor{"a cube map", "TYPE", type};
  if (Image::type_in(words) >= ImageType::kMultisample)
    throw UnsupportedDescriptor{"a multisampled image", "TYPE", type};
  require_zero("a mipmap", "BASE_LEVEL", descriptor_field(words, 108, 4));
  require_zero("a mipmap", "LAST_LEVEL", descriptor_field(words, 112, 4));
  require_zero("a mipmap", "MAX_MIP", fields.max_mip);
  require_zero("a mipmap", "MIN_LOD", descriptor_field(words, 40, 12));
  require_zero("a compressed image", "COMPRESSION_EN", descriptor_field(words, 213, 1));
  require_zero("this view of slices", "ARRAY_PITCH", fields.array_pitch);
  if (!has_layers(Image::type_in(words)))
    require_zero("this view of slices", "BASE_ARRAY", fields.first_layer);
  require_zero("sampling at corners", "CORNER_SAMPLES", fields.corner_samples);
}

}  // namespace

ImageType Image::type_in(const u32* words) { return static_cast<ImageType>(words[3] >> 28 & 7); }

Image Image::read(const u32* words, DescriptorRules rules) {
  Image image = {ElementFormat::of_image(words, rules)};
  const u32 bytes = image.format.bytes();
  if (bytes == 0 && words[3] == 0)
    return image;
  const ImageFields fields = read_image_fields(words, rules.images);
  refuse_unsupported(words, fields);
  if (bytes == 0)
    return image;
  if (!std::has_single_bit(bytes))
    throw UnsupportedDescriptor{"an image with elements of this size", "the size in bytes", bytes};

  image.type = type_in(words);
  image.base = (u64{words[1] & 0xff} << 32 | words[0]) << 8;
  image.size = {fields.width,
                dimensions_of(image.type) > 1 ? descriptor_field(words, 78, 14) + 1 : 1,
                image.type == ImageType::k3D ? descriptor_field(words, 128, 13) + 1 : 1};
  const u32 granule = kLinearRowAlignment / bytes;
  image.pitch = !fields.is_linear   ? fields.width
                : fields.pitch != 0 ? fields.pitch
                                    : (fields.width + granule - 1) / granule * granule;
  if (has_layers(image.type)) {
    if (fields.first_layer > fields.last_layer)
      throw UnsupportedDescriptor{"a first layer beyond the last", "BASE_ARRAY",
                                  fields.first_layer};
    image.size[2] = fields.last_layer - fields.first_layer + 1;
    image.base += u64{fields.first_layer} * image.size[1] * image.pitch * bytes;
  }
  return image;
}

std::optional<u64> Image::address_of(const Texel& texel) const {
  const u32 x = texel[0];
  const u32 y = dimensions_of(type) > 1 ? texel[1] : 0;
  const u32 z = type == ImageType::k3D || has_layers(type) ? texel[2] : 0;
  if (x >= size[0] || y >= size[1] || z >= size[2] || texel[3] != 0)
    return std::nullopt;
  return base + ((u64{z} * size[1] + y) * pitch + x) * format.bytes();
}

ElementFormat::Dwords Image::size_of_level(u32 level) const {
  const u32 levels = std::min(size[0], 1U);
  if (level >= levels)
    return {0, 0, 0, levels};
  if (type == ImageType::k1DArray)
    return {size[0], size[2], 1, levels};
  return {size[0], size[1], size[2], levels};
}

}  // namespace kfdkit::isa
