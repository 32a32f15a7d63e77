// SPDX-License-Identifier: MIT
#include "engine/isa/lower/data_format.h"

namespace kfdkit::isa {

ir::Value load_to_temporary(Builder& b, const ir::Address& address, const DataFormat& format,
                            bool is_coherent) {
  const ir::Value value = b.vector_temporary(format.dwords());
  b.emit(ir::Access{.kind = ir::Access::Kind::kLoad,
                    .bytes = format.bytes,
                    .address = address,
                    .result = value,
                    .is_coherent = is_coherent});
  if (format.extension == DataFormat::kZeroExtended)
    return value;
  return extract_field(b, value, {0, static_cast<uint8_t>(8 * format.bytes)}, true);
}

void emit_load(Builder& b, const ir::Address& address, const DataFormat& format,
               unsigned result_code, bool is_coherent) {
  const ir::Value result = b.vector_registers(result_code, format.dwords());
  const ir::Value value = load_to_temporary(b, address, format, is_coherent);
  if (format.place != DataFormat::kWhole) {
    const bool has_ecc = kfdkit_target_has(&b.target().facts, KFDKIT_SRAM_ECC);
    const ir::Value other_half = has_ecc ? ir::constant(0) : result;
    insert_field(b, value, other_half,
                 format.place == DataFormat::kInHighHalf ? kHighHalf : kLowHalf);
  }
  b.redirect(result);
}

void emit_store(Builder& b, const ir::Address& address, const DataFormat& format,
                unsigned data_code) {
  ir::Value data = b.vector_registers(data_code, format.dwords());
  if (format.place == DataFormat::kInHighHalf)
    data = extract_field(b, data, kHighHalf);
  b.emit(ir::Access{
      .kind = ir::Access::Kind::kStore, .bytes = format.bytes, .address = address, .data = {data}});
}

}  // namespace kfdkit::isa
