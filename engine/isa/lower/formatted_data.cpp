// SPDX-License-Identifier: MIT
#include "engine/isa/lower/formatted_data.h"

#include <bit>

#include "engine/isa/lower/data_format.h"

namespace kfdkit::isa {
namespace {

using Conversion = ir::ConvertElement::Conversion;

void convert_in_place(Builder& b, Conversion conversion, const FormattedData& data,
                      ir::Value dwords) {
  b.emit(ir::ConvertElement{conversion, data.descriptor, descriptor_rules(b.target()), dwords,
                            dwords});
}

// Calls visit(component, register, field) for each component that the registers hold.
template <class Visit>
void for_each_component(Builder& b, const FormattedData& data, Visit visit) {
  const unsigned per_register = data.is_d16 && !b.target().has(KFDKIT_ISA_UNPACKED_D16) ? 2 : 1;
  const unsigned count = std::popcount(data.mask);
  const ir::Value registers =
      b.vector_registers(data.first_code, (count + per_register - 1) / per_register);
  unsigned place = 0;
  for (unsigned component = 0; component < 4; ++component) {
    if ((data.mask >> component & 1) == 0)
      continue;
    const Field half = place % 2 == 0 ? kLowHalf : kHighHalf;
    visit(component, registers.slice(place / per_register), per_register == 2 ? half : Field{});
    ++place;
  }
}

ImageGeneration image_generation(const Target& target) {
  switch (target.facts.emulation->image_fields) {
    case KFDKIT_IMAGE_FIELDS_GFX8:
      return ImageGeneration::kGfx8;
    case KFDKIT_IMAGE_FIELDS_GFX9:
      return ImageGeneration::kGfx9;
    case KFDKIT_IMAGE_FIELDS_GFX10:
      return ImageGeneration::kGfx10;
  }
  refuse("the target's image descriptors are not known");
}

}  // namespace

DescriptorRules descriptor_rules(const Target& target) {
  return {.has_oob_select = target.has(KFDKIT_ISA_BUFFER_OOB_SELECT),
          .has_unified_format = target.has(KFDKIT_ISA_UNIFIED_BUFFER_FORMAT),
          .size_is_in_bytes = target.has(KFDKIT_ISA_BUFFER_SIZE_IN_BYTES),
          .images = image_generation(target)};
}

void write_components(Builder& b, const FormattedData& data, ir::Value components) {
  if (data.is_d16)
    convert_in_place(b, Conversion::kToHalves, data, components);
  // As in other d16 loads, a half that gets no component is cleared only where there is SRAM ECC.
  const bool has_ecc = kfdkit_target_has(&b.target().facts, KFDKIT_SRAM_ECC);
  for_each_component(b, data, [&](unsigned component, ir::Value result, Field field) {
    if (field.width == 32 || (field.shift == 0 && has_ecc))
      return b.copy(result, components.slice(component));
    b.emit(ir::Compute{Op::kInsert,
                       result,
                       {components.slice(component), result, ir::constant(field.shift),
                        ir::constant(field.width)}});
  });
}

void emit_formatted_load(Builder& b, const ir::Address& address, const FormattedData& data,
                         bool is_coherent) {
  const ir::Value dwords = load_to_temporary(b, address, {kLargestElement}, is_coherent);
  convert_in_place(b, Conversion::kUnpack, data, dwords);
  write_components(b, data, dwords);
}

void emit_formatted_store(Builder& b, const ir::Address& address, const FormattedData& data) {
  const ir::Value dwords = b.vector_temporary(4);
  for (unsigned component = 0; component < 4; ++component) {
    if ((data.mask >> component & 1) == 0)
      b.copy(dwords.slice(component), ir::constant(0));
  }
  for_each_component(b, data, [&](unsigned component, ir::Value source, Field field) {
    b.copy(dwords.slice(component), field.shift == 0 ? source : extract_field(b, source, field));
  });
  if (data.is_d16)
    convert_in_place(b, Conversion::kFromHalves, data, dwords);
  convert_in_place(b, Conversion::kPack, data, dwords);
  b.emit(ir::Access{.kind = ir::Access::Kind::kStore,
                    .bytes = kLargestElement,
                    .address = address,
                    .data = {dwords}});
}

}  // namespace kfdkit::isa
