// SPDX-License-Identifier: MIT
//
// The handlers that find the addresses of a vector memory access. Compiled once for each host path.
//
// An address in LDS is checked against the workgroup's allocation. Any other becomes a 64-bit GPU
// address in row::kAddress, and is looked up in the address space one window (4 GiB) at a time. The
// high half of an address picks the window, and the low half is an offset that cannot leave it.
#include <atomic>

#include "engine/isa/interpreter/host/handlers.h"
#include "engine/isa/interpreter/host/movers.h"
#include "engine/isa/interpreter/machine/texels.h"
#include "engine/isa/ops/element_format.h"

namespace kfdkit::isa::KFDKIT_PATH {
namespace {

static_assert(AddressSpace::kWindowBits == 32);

using Kind = Transfer::Kind;

constexpr Transfer kLoads[] = {Mover<1>::kLoad, Mover<2>::kLoad,  Mover<4>::kLoad,
                               Mover<8>::kLoad, Mover<12>::kLoad, Mover<16>::kLoad};
constexpr Transfer kStores[] = {Mover<1>::kStore, Mover<2>::kStore,  Mover<4>::kStore,
                                Mover<8>::kStore, Mover<12>::kStore, Mover<16>::kStore};
constexpr size_t kByteTransfer = 0;
constexpr size_t kDwordTransfer = 2;

const Transfer& piece_of(const Transfer& whole, size_t piece) {
  return (whole.kind == Kind::kLoad ? kLoads : kStores)[piece];
}

[[gnu::always_inline]] inline u64 lanes_equal(const Row& row, u32 value) {
  return lanes_where([&](unsigned at) { return load(row.lane + at) == value; });
}

// Zeroes the result of a load or an atomic in the lanes that are out of range.
void clear_results(Wave& wave, const Step& step, const Transfer& transfer, unsigned part,
                   u64 lanes) {
  if (lanes == 0 || transfer.kind == Kind::kStore)
    return;
  for (unsigned i = 0; i < (transfer.bytes + 3) / 4; ++i)
    merge(&wave.rows[step.dst + part + i], &wave.rows[row::kZero], 1, lanes);
}

void access_lds(Wave& wave, const Step& step, const Row& offsets, u32 displacement, u32 limit,
                u64 lanes) {
  const Transfer& transfer = *step.transfer;
  const ComputeUnit& unit = *wave.unit;
  const u32 size = limit < unit.lds_bytes ? limit : unit.lds_bytes;
  const u32 end = size >= transfer.bytes ? size - transfer.bytes + 1 : 0;
  Chunk highest = {};
  for_each_chunk([&](unsigned at) {
    const Chunk offset = load(offsets.lane + at) + displacement;
    highest = offset > highest ? offset : highest;
  });
  if (to_bits(highest >= end) == 0) [[likely]]
    return transfer.local(wave, step, {unit.lds, offsets, displacement, lanes});

  const u64 inside =
      lanes_where([&](unsigned at) { return load(offsets.lane + at) + displacement < end; });
  transfer.local(wave, step, {unit.lds, offsets, displacement, lanes & inside});
  clear_results(wave, step, transfer, 0, lanes & ~inside);
}

// Sets row::kAddress to base plus offsets(chunk), plus high(chunk) in the upper half.
template <class Offsets, class High>
[[gnu::always_inline]] inline void set_addresses(Wave& wave, u64 base, Offsets offsets, High high) {
  const Chunk base_low = splat(base);
  const Chunk base_high = splat(base >> 32);
  for_each_chunk([&](unsigned at) {
    const Chunk low = offsets(at) + base_low;
    store(wave.rows[row::kAddress + 1].lane + at,
          high(at) + base_high - reinterpret_cast<Chunk>(low < base_low));
    store(wave.rows[row::kAddress].lane + at, low);
  });
}

template <class Offsets>
[[gnu::always_inline]] inline void set_addresses(Wave& wave, u64 base, Offsets offsets) {
  set_addresses(wave, base, offsets, [](unsigned) { return Chunk{}; });
}

void access_global(Wave& wave, const Step& step, const Transfer& transfer, unsigned part,
                   u64 lanes) {
  const Row& windows = wave.rows[row::kAddress + 1];
  while (lanes != 0) {
    const u32 window = windows.lane[first_lane(lanes)];
    const u64 together = lanes & lanes_equal(windows, window);
    wave.pending = {together, transfer.bytes};
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Pairs with the fault handler.
    if (window >> (AddressSpace::kAddressBits - 32) != 0)
      throw WaveError{ShaderError::Kind::kApertureViolation, "address outside every aperture"};
    std::byte* base = wave.unit->memory.host(u64{window} << 32, transfer.kind == Kind::kStore);
    transfer.global(wave, step, {base, wave.rows[row::kAddress], 0, together, part});
    lanes &= ~together;
  }
  wave.pending.lanes = 0;
}

// Sets row::kAddress to the byte `extra` after each lane's offset in its record.
void place(Wave& wave, const RecordLayout& layout, const Row& indices, const Row& offsets,
           u32 extra) {
  set_addresses(wave, layout.base, [&](unsigned at) {
    const Chunk index = load(indices.lane + at);
    const Chunk offset = load(offsets.lane + at) + extra;
    if (!layout.swizzled)
      return index * layout.stride + offset;
    const Chunk group = index >> layout.group_bits;
    return ((group * layout.stride + (offset & ~3U)) << layout.group_bits) +
           (index - (group << layout.group_bits)) * 4 + (offset & 3);
  });
}

// For an access that straddles the dwords of a swizzled record.
[[gnu::cold]] void access_bytes(Wave& wave, const Step& step, const RecordLayout& layout,
                                const Row& indices, const Row& offsets, u64 lanes) {
  const Transfer& transfer = *step.transfer;
  Step single = step;
  single.dst = single.src[1] = row::kSpare;
  Row& bytes = wave.rows[row::kSpare];
  clear_results(wave, step, transfer, 0, lanes);
  for (unsigned i = 0; i < transfer.bytes; ++i) {
    const unsigned shift = i % 4 * 8;
    if (transfer.kind == Kind::kStore) {
      const Row& data = wave.rows[step.src[1] + i / 4];
      for_each_lane(lanes, [&](unsigned lane) { bytes.lane[lane] = data.lane[lane] >> shift; });
    }
    place(wave, layout, indices, offsets, i);
    access_global(wave, single, piece_of(transfer, kByteTransfer), 0, lanes);
    if (transfer.kind == Kind::kLoad) {
      Row& data = wave.rows[step.dst + i / 4];
      for_each_lane(lanes, [&](unsigned lane) { data.lane[lane] |= bytes.lane[lane] << shift; });
    }
  }
}

// Accesses a record for each lane. in_range(n) gives the lanes whose first n bytes are in range.
// `indices` and `offsets` must be copies, because a load may overwrite their registers half-way.
template <class InRange>
void access_records(Wave& wave, const Step& step, const RecordLayout& layout, const Row& indices,
                    const Row& offsets, u64 lanes, InRange in_range) {
  const Transfer& transfer = *step.transfer;
  const u64 whole = lanes & in_range(transfer.bytes);
  const u32 slack = transfer.bytes < 4 ? 4 - transfer.bytes : 0;
  const bool straddles = layout.swizzled && (lanes & lanes_where([&](unsigned at) {
                                               return (load(offsets.lane + at) & 3) > slack;
                                             })) != 0;
  if (transfer.kind == Kind::kAtomic && layout.swizzled && (straddles || transfer.bytes > 4))
    throw WaveError{ShaderError::Kind::kIllegalInstruction,
                    "an atomic on private memory must be one aligned dword"};

  if (straddles) {
    access_bytes(wave, step, layout, indices, offsets, whole);
    clear_results(wave, step, transfer, 0, lanes & ~whole);
  } else if (transfer.bytes <= 4 || transfer.kind == Kind::kAtomic ||
             (!layout.swizzled && whole == lanes)) {
    place(wave, layout, indices, offsets, 0);
    access_global(wave, step, transfer, 0, whole);
    clear_results(wave, step, transfer, 0, lanes & ~whole);
  } else {
    const Transfer& dword = piece_of(transfer, kDwordTransfer);
    // The lanes of a linear record that is all in range still get one access.
    const u64 split = layout.swizzled ? lanes : lanes & ~whole;
    place(wave, layout, indices, offsets, 0);
    access_global(wave, step, transfer, 0, lanes & ~split);
    for (unsigned part = 0; part < transfer.bytes / 4; ++part) {
      const u64 inside = in_range(4 * part + 4);
      place(wave, layout, indices, offsets, 4 * part);
      access_global(wave, step, dword, part, split & inside);
      clear_results(wave, step, dword, part, split & ~inside);
    }
  }
}

void access_private(Wave& wave, const Step& step, const Row& offsets, u64 lanes) {
  Row indices;
  for_each_chunk([&](unsigned at) { store(indices.lane + at, lane_numbers() + at); });
  const RecordLayout layout = {wave.read<u64>(step.scalar[0]), 0, true,
                               wave.unit->lanes == 32 ? 5U : 6U};
  access_records(wave, step, layout, indices, offsets, lanes, [](u32) { return kAllLanes; });
}

void set_vector_addresses(Wave& wave, const Step& step) {
  const Row* address = &wave.rows[step.src[0]];
  set_addresses(
      wave, static_cast<i32>(step.displacement),
      [&](unsigned at) { return load(address[0].lane + at); },
      [&](unsigned at) { return load(address[1].lane + at); });
}

// Whether all lanes are active, and their addresses follow each other. The addresses have upper
// halves in the next row if kWide.
template <bool kWide>
[[gnu::always_inline]] inline bool is_block(const Wave& wave, const Step& step) {
  const Row* address = &wave.rows[step.src[0]];
  const u32 bytes = step.transfer->bytes;
  const u32 first = address[0].lane[0];
  if (!step.transfer->block ||
      address[0].lane[step.lanes - 1] != u64{first} + (step.lanes - 1) * bytes ||
      wave.exec() != kAllLanes >> (kLanes - step.lanes))
    return false;
  Chunk expected = first + lane_numbers() * bytes;
  Chunk differences = {};
  for_each_chunk(step, [&](size_t at) {
    differences |= load(address[0].lane + at) ^ expected;
    if constexpr (kWide)
      differences |= load(address[1].lane + at) ^ address[1].lane[0];
    expected += kChunk * bytes;
  });
  return is_zero(differences);
}

// A GPU hides the latency of memory by switching waves. Here one wave runs on, often in strides too
// long for the host's prefetcher, so this prefetches for it. A wrong guess does no harm, because a
// prefetch never faults.
[[gnu::always_inline]] inline void prefetch_ahead(Wave& wave, const Step& step,
                                                  const std::byte* block) {
  constexpr u64 kStridesAhead = 4;
  constexpr u32 kCacheLine = 64;

  const u64 now = reinterpret_cast<uintptr_t>(block);
  const u64 last =
      std::exchange(wave.last_blocks[step.word / 2 % std::size(wave.last_blocks)], now);
  const auto* ahead = reinterpret_cast<const char*>(now + kStridesAhead * (now - last));
  for (u32 at = 0; at < step.lanes * step.transfer->bytes; at += kCacheLine)
    __builtin_prefetch(ahead + at);
}

// The fast path for the commonest access, in which the lanes follow each other in memory. For any
// other, it does nothing and returns false.
template <bool kWide>
[[gnu::always_inline]] inline bool try_block(Wave& wave, const Step& step, u64 base) {
  if (!is_block<kWide>(wave, step))
    return false;
  const Row* rows = &wave.rows[step.src[0]];
  const u64 address = base + rows[0].lane[0] + (kWide ? u64{rows[1].lane[0]} << 32 : 0) +
                      static_cast<i32>(step.displacement);
  if (address == 0 || address >> AddressSpace::kAddressBits != 0)
    return false;
  wave.pending = {wave.exec(), step.transfer->bytes, address};
  std::atomic_signal_fence(std::memory_order_seq_cst);  // Pairs with the fault handler.
  std::byte* const block = wave.unit->memory.host(address, step.transfer->kind == Kind::kStore);
  prefetch_ahead(wave, step, block);
  step.transfer->block(wave, step, block);
  wave.pending.lanes = 0;
  return true;
}

void lds(Wave& wave, const Step& step) {
  if (is_block<false>(wave, step)) {
    const u32 first = wave.rows[step.src[0]].lane[0] + step.displacement;
    const u64 end = u64{first} + step.lanes * step.transfer->bytes;
    if (end <= wave.unit->lds_bytes && end <= wave.read(step.scalar[0]))
      return step.transfer->block(wave, step, wave.unit->lds + first);
  }
  access_lds(wave, step, wave.rows[step.src[0]], step.displacement, wave.read(step.scalar[0]),
             wave.exec());
}

void global(Wave& wave, const Step& step) {
  if (try_block<true>(wave, step, 0))
    return;
  set_vector_addresses(wave, step);
  access_global(wave, step, *step.transfer, 0, wave.exec());
}

void based(Wave& wave, const Step& step) {
  if (try_block<false>(wave, step, wave.read<u64>(step.scalar[0])))
    return;
  const Row& offsets = wave.rows[step.src[0]];
  set_addresses(wave, wave.read<u64>(step.scalar[0]) + static_cast<i32>(step.displacement),
                [&](unsigned at) { return load(offsets.lane + at); });
  access_global(wave, step, *step.transfer, 0, wave.exec());
}

void flat(Wave& wave, const Step& step) {
  if (try_block<true>(wave, step, 0))  // Apertures lie above all GPU addresses.
    return;
  set_vector_addresses(wave, step);
  const auto lanes_in = [&](unsigned aperture) {
    const u32 window = wave.sgprs[aperture + 1];
    return window != 0 ? wave.exec() & lanes_equal(wave.rows[row::kAddress + 1], window) : 0;
  };
  const u64 in_lds = lanes_in(sgpr::kApertures);
  const u64 in_private = lanes_in(sgpr::kApertures + 4) & ~in_lds;
  access_global(wave, step, *step.transfer, 0, wave.exec() & ~in_lds & ~in_private);
  if (in_lds != 0)
    access_lds(wave, step, wave.rows[row::kAddress], 0, UINT32_MAX, in_lds);
  if (in_private != 0)
    access_private(wave, step, Row(wave.rows[row::kAddress]), in_private);
}

void scratch(Wave& wave, const Step& step) {
  Row offsets;
  for_each_chunk([&](unsigned at) {
    store(offsets.lane + at, load(wave.rows[step.src[0]].lane + at) + step.displacement);
  });
  access_private(wave, step, offsets, wave.exec());
}

const ir::BufferAddress& buffer_address(const Step& step) {
  return *std::get_if<ir::BufferAddress>(&step.node<ir::Access>().address);
}

void buffer(Wave& wave, const Step& step) {
  const ir::BufferAddress& address = buffer_address(step);
  const Buffer buffer = read_descriptor(&wave.sgprs[step.scalar[0].index], address.rules,
                                        {.scalar_offset = wave.read(step.scalar[1]),
                                         .has_index = address.index.exists(),
                                         .is_formatted = address.is_formatted});
  Row indices;
  Row offsets;
  for_each_chunk([&](unsigned at) {
    store(indices.lane + at, load(wave.rows[step.src[0]].lane + at) +
                                 (buffer.adds_lane ? lane_numbers() + at : Chunk{}));
    store(offsets.lane + at, load(wave.rows[step.src[3]].lane + at) + step.displacement);
  });

  const auto below = [](auto values, u32 limit, u32 size) {
    const u32 end = limit >= size ? limit - size + 1 : 0;
    return lanes_where([&](unsigned at) { return values(at) < end; });
  };
  const auto index = [&](unsigned at) { return load(indices.lane + at); };
  const auto offset = [&](unsigned at) { return load(offsets.lane + at); };
  const u32 records = buffer.records;
  const u32 stride = buffer.layout.stride;
  access_records(wave, step, buffer.layout, indices, offsets, wave.exec(), [&](u32 bytes) -> u64 {
    switch (buffer.check) {
      case Buffer::kIndexAndOffset:
        return below(index, records, 1) & below(offset, stride, bytes);
      case Buffer::kIndex:
        return below(index, records, 1);
      case Buffer::kNotEmpty:
        return records != 0 ? kAllLanes : 0;
      case Buffer::kOffset:
        return below(offset, records, bytes);
      case Buffer::kLinearOffset:
        return below([&](unsigned at) { return index(at) * stride + offset(at); }, records, bytes);
      default:
        return buffer.check == Buffer::kAlways ? kAllLanes : 0;
    }
  });
}

// The load or store for elements of this size. Where nothing is bound the size is zero, and no
// lane reaches memory.
const Transfer& element_transfer(const Transfer& largest, u32 bytes) {
  return piece_of(largest, bytes < 4 ? bytes / 2 : kDwordTransfer - 1 + bytes / 4);
}

void formatted_buffer(Wave& wave, const Step& step) {
  const ElementFormat format =
      ElementFormat::of_buffer(&wave.sgprs[step.scalar[0].index], buffer_address(step).rules);
  Step sized = step;
  sized.transfer = &element_transfer(*step.transfer, format.bytes());
  buffer(wave, sized);
}

void image(Wave& wave, const Step& step) {
  const LocatedTexels texels = locate_texels(wave, step);
  const Transfer& transfer = step.transfer->kind == Kind::kAtomic
                                 ? *step.transfer
                                 : element_transfer(*step.transfer, texels.bytes);
  access_global(wave, step, transfer, 0, texels.lanes);
  // With the largest transfer, because the size of an element is unknown if no lane is inside.
  clear_results(wave, step, *step.transfer, 0, wave.exec() & ~texels.lanes);
}

constexpr VectorMemoryHandlers kHandlers = {.loads = kLoads,
                                            .stores = kStores,
                                            .global = global,
                                            .based = based,
                                            .flat = flat,
                                            .scratch = scratch,
                                            .lds = lds,
                                            .buffer = buffer,
                                            .formatted_buffer = formatted_buffer,
                                            .image = image};

}  // namespace

const VectorMemoryHandlers& vector_memory() { return kHandlers; }

}  // namespace kfdkit::isa::KFDKIT_PATH
