// SPDX-License-Identifier: MIT
#include "engine/isa/lower/image.h"

#include <bit>

#include "engine/isa/lower/formatted_data.h"
#include "engine/isa/lower/vector_memory.h"

namespace kfdkit::isa {
namespace {

ir::Value image_descriptor(Builder& b, const Instruction& in) {
  if (in.tfe || in.image.lwe)
    refuse("the tfe and lwe modifiers are not supported");
  if (in.image.r128)
    refuse("the r128 modifier is not supported");
  if (in.image.dmask == 0)
    refuse("its dmask is empty");
  return b.scalar_registers(in.base, 8);
}

// The register at this place of the instruction's address.
ir::Value address_register(Builder& b, const Instruction& in, unsigned place) {
  if (place == 0 || in.image.listed == 0)
    return b.vector_registers(in.src[0].code, place + 1).slice(place);
  if (place > in.image.listed)
    refuse("its list of address registers is too short");
  return b.vector_registers(code::kFirstVgpr + in.image.list[place - 1]);
}

// Returns four temporaries: x, y, z or the layer, and the level.
ir::Value read_coordinates(Builder& b, const Instruction& in, ir::Value descriptor,
                           ImageAddressForm form) {
  const ir::Value result = b.vector_temporary(4);
  form.has_halves = in.image.a16;
  if (!in.image.dim) {
    address_register(b, in, 0);  // The only one that the wave is known to need.
    form.has_layer = in.image.da;
    if (form.has_halves && form.gradients != ImageAddressForm::Gradients::kNone)
      form.gradients = ImageAddressForm::Gradients::kHalves;
    b.emit(ir::ReadImageAddress{result, descriptor, in.src[0].code, form});
    return result;
  }

  const auto type = static_cast<ImageType>(*in.image.dim);
  if (type == ImageType::kCube || type >= ImageType::kMultisample)
    refuse("cube maps and multisampled images are not supported");
  const auto parts = image_address_parts(type, form);
  for (unsigned i = 0; i < parts.size(); ++i) {
    const std::optional<ImageAddressPart> part = parts[i];
    if (!part)
      b.copy(result.slice(i), ir::constant(0));
    else if (part->bits == 32)
      b.copy(result.slice(i), address_register(b, in, part->place));
    else
      b.emit(ir::Compute{Op::kExtractU32,
                         result.slice(i),
                         {address_register(b, in, part->place), ir::constant(part->shift),
                          ir::constant(part->bits)}});
  }
  return result;
}

ir::ImageAddress texel_address(Builder& b, const Instruction& in, bool has_level) {
  const ir::Value descriptor = image_descriptor(b, in);
  return {descriptor, descriptor_rules(b.target()),
          read_coordinates(b, in, descriptor, {.has_level = has_level})};
}

FormattedData image_data(const Instruction& in, ir::Value descriptor) {
  return {descriptor, in.dst.code, in.image.dmask, in.image.d16};
}

// Emits the taps of one instruction, which share their temporaries.
class TapWriter {
 public:
  TapWriter(Builder& b, const Instruction& in, ImageAddressForm form, bool is_gather)
      : b_(b),
        sampling_{.image = image_descriptor(b, in),
                  .sampler = b.scalar_registers(in.image.sampler, 4),
                  .rules = descriptor_rules(b.target()),
                  .use = {.is_unnormalized = in.image.unorm, .is_gather = is_gather}},
        coordinates_(read_coordinates(b, in, sampling_.image, form).slice(0, 3)) {
    for (unsigned i = 0; in.image.a16 && i < coordinates_.dwords; ++i)
      b.emit(ir::Compute{Op::kF16ToF32, coordinates_.slice(i), {coordinates_.slice(i)}});
  }

  ir::Value descriptor() const { return sampling_.image; }
  // The components of the sample, as far as its taps have been emitted.
  ir::Value result() const { return result_; }

  void emit(unsigned number, bool begins_sample) {
    b_.emit(ir::FindTap{sampling_, static_cast<uint8_t>(number), tap_, coordinates_});
    b_.emit(
        ir::Access{.kind = ir::Access::Kind::kLoad,
                   .bytes = kLargestElement,
                   .address = ir::ImageAddress{sampling_.image, sampling_.rules, tap_.slice(0, 4)},
                   .result = element_});
    b_.emit(ir::AddTap{sampling_, begins_sample, result_, sum_, tap_, element_});
  }

 private:
  Builder& b_;
  const ir::Sampling sampling_;
  const ir::Value coordinates_;
  const ir::Value tap_ = b_.vector_temporary(5);
  const ir::Value element_ = b_.vector_temporary(4);
  const ir::Value sum_ = b_.vector_temporary(8);
  const ir::Value result_ = b_.vector_temporary(4);
};

}  // namespace

void lower(const ImageLoad& rule, Builder& b, const Instruction& in) {
  const ir::ImageAddress address = texel_address(b, in, rule.has_level);
  emit_formatted_load(b, address, image_data(in, address.descriptor), in.glc);
}

void lower(const ImageStore& rule, Builder& b, const Instruction& in) {
  const ir::ImageAddress address = texel_address(b, in, rule.has_level);
  emit_formatted_store(b, address, image_data(in, address.descriptor));
}

void lower(const ImageAtomic& rule, Builder& b, const Instruction& in) {
  const auto suits = [&](Op op) { return in.image.dmask + 1U == 1U << atomic_data_dwords(op); };
  const Op op = suits(rule.op32) ? rule.op32 : rule.op64;
  if (!suits(op) || in.image.d16)
    refuse("its dmask or d16 does not suit an atomic");
  const ir::Value data = b.vector_registers(in.src[1].code, atomic_data_dwords(op));
  ir::Access access = memory_atomic(op, texel_address(b, in, false), data);
  if (in.glc)
    access.result = b.vector_registers(in.dst.code, access.bytes / 4);
  b.emit(access);
}

// Only the descriptors say how many taps there are, so the code has them all.
void lower(const ImageSample& rule, Builder& b, const Instruction& in) {
  TapWriter taps(b, in, {.gradients = rule.gradients}, false);
  for (unsigned number = 0; number < kMaxTaps; ++number)
    taps.emit(number, number == 0);
  write_components(b, image_data(in, taps.descriptor()), taps.result());
}

// DMASK chooses one component, and the result has it from each of four texels.
void lower_image_gather(Builder& b, const Instruction& in) {
  // Anticlockwise from the lower left, in an image whose first row is at the top.
  constexpr unsigned kTaps[] = {0b10, 0b11, 0b01, 0b00};

  if (!std::has_single_bit(in.image.dmask))
    refuse("its dmask must choose one component");
  TapWriter taps(b, in, {}, true);
  const ir::Value gathered = b.vector_temporary(4);
  for (unsigned i = 0; i < std::size(kTaps); ++i) {
    taps.emit(kTaps[i], true);
    b.copy(gathered.slice(i), taps.result().slice(std::countr_zero(in.image.dmask)));
  }
  write_components(b, {taps.descriptor(), in.dst.code, 0xf, in.image.d16}, gathered);
}

void lower_image_size(Builder& b, const Instruction& in) {
  if (in.image.d16)
    refuse("it has no d16 form");
  const ir::Value descriptor = image_descriptor(b, in);
  const ir::Value level = address_register(b, in, 0);
  const ir::Value size = b.vector_temporary(4);
  b.emit(ir::ReadImageSize{size, descriptor, descriptor_rules(b.target()),
                           in.image.a16 ? extract_field(b, level, kLowHalf) : level});
  write_components(b, image_data(in, descriptor), size);
}

}  // namespace kfdkit::isa
