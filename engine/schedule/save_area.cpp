// SPDX-License-Identifier: MIT
//
// From its lowest address, a save area has a header, free space, the control stack, and the waves'
// records. The control stack ends at a fixed offset, and the records begin there.
//
// The control stack has two words that readers skip, then the state words, which give the sizes
// that all records share, and then one word for each wave. The first wave has the highest record.
// From its lowest address, a record has VGPRs, AGPRs, SGPRs, hardware registers, trap temporaries
// and, for the first wave of a workgroup, the LDS.
#include "engine/schedule/save_area.h"

#include <algorithm>

#include "engine/base/bits.h"
#include "engine/driver/target.h"
#include "engine/isa/register_counts.h"
#include "engine/queue/queue_error.h"
#include "engine/schedule/occupancy.h"

namespace kfdkit::engine {
namespace {

constexpr size_t kSaveAreaHeaderBytes = 40;
constexpr size_t kSkippedStackWords = 2;
constexpr uint32_t kIsStateWord = 1U << 31;
constexpr uint32_t kIsEventWord = 1U << 30;
constexpr uint32_t kWaveIndexMask = 0x3f;

// Places in a record's block of hardware registers. XNACK_MASK follows TRAPSTS, and is always zero,
// because the engine never replays an access.
namespace hwreg {
constexpr size_t kM0 = 0;
constexpr size_t kPc = 1;    // Two words, with 48 bits of address.
constexpr size_t kExec = 3;  // Two words.
constexpr size_t kStatus = 5;
constexpr size_t kTrapStatus = 6;
// AMD's layouts leave the last three words unused, and the engine keeps its own state there.
constexpr size_t kFirstScratchWave = 13;  // Of the workgroup.
constexpr size_t kSyncTicket = 14;        // Two words.
constexpr size_t kCount = 16;
}  // namespace hwreg

constexpr size_t kTrapTemporaries = isa::sgpr::kM0 - isa::sgpr::kTtmp0;

// What differs between the members of kfdkit_save_layout.
struct SaveFormat {
  size_t state_words;
  uint32_t sgprs;    // In each record.
  size_t gap_bytes;  // Unused, above each record.
  // Fields of the first state word. Its lowest bits always count the blocks of VGPRs.
  uint32_t sgpr_field;
  unsigned lds_shift;
  bool has_accum_offset;
  // Fields of a wave's word. Its lowest bits are the wave's scratch slot in its shader engine.
  unsigned first_wave_bit;
  unsigned last_wave_bit;
  unsigned scratch_bit;
  unsigned slot_bits;
  unsigned engine_shift;
  unsigned engine_bits;
  // Places among the hardware registers.
  size_t mode;
  std::optional<size_t> flat_scratch;  // Without one, it is among the SGPRs.
};

SaveFormat save_format(kfdkit_save_layout layout) {
  SaveFormat gfx9 = {.state_words = 1,
                     .sgprs = 112,
                     .gap_bytes = 64,
                     .sgpr_field = 112 / 16 << 6,
                     .lds_shift = 9,
                     .has_accum_offset = false,
                     .first_wave_bit = 17,
                     .last_wave_bit = 16,
                     .scratch_bit = 15,
                     .slot_bits = 9,
                     .engine_shift = 11,
                     .engine_bits = 2,
                     .mode = 9,
                     .flat_scratch = std::nullopt};
  switch (layout) {
    case KFDKIT_SAVE_LAYOUT_GFX9:
      return gfx9;
    case KFDKIT_SAVE_LAYOUT_GFX90A:
      gfx9.has_accum_offset = true;
      gfx9.engine_shift = 9;
      gfx9.engine_bits = 3;
      return gfx9;
    case KFDKIT_SAVE_LAYOUT_GFX10:
      return {.state_words = 2,
              .sgprs = 128,
              .gap_bytes = 0,
              .sgpr_field = 0,
              .lds_shift = 10,
              .has_accum_offset = false,
              .first_wave_bit = 12,
              .last_wave_bit = 29,
              .scratch_bit = 11,
              .slot_bits = 10,
              .engine_shift = 24,
              .engine_bits = 2,
              .mode = 8,
              .flat_scratch = 9};
  }
  throw std::logic_error("the target has an unknown layout of saved waves");
}

// The control stack and the records of one grid's waves.
class SaveLayout {
 public:
  SaveLayout(const Grid& grid, const vgpu_queue_info& queue)
      : grid_(grid),
        target_(target_of(queue)),
        format_(save_format(target_.emulation->save_layout)),
        lanes_(wave_lanes(grid.dispatch)),
        registers_(isa::count_registers(grid.dispatch, target_)),
        scratch_waves_per_engine_(
            std::max(grid.scratch_waves / std::max(queue.shader_engines, 1U), 1U)) {}

  size_t gap_bytes() const { return format_.gap_bytes; }
  uint32_t lds_bytes() const {
    return kfdkit_round_up(grid_.dispatch.lds_bytes, target_.emulation->lds_granule_bytes);
  }
  size_t register_words() const { return ttmps_at() + kTrapTemporaries; }

  // The control stack up to the first wave's word.
  std::vector<uint32_t> stack_head() const {
    constexpr uint32_t kLdsUnit = 512;
    const isa::Dispatch& dispatch = grid_.dispatch;

    std::vector<uint32_t> head(kSkippedStackWords + format_.state_words);
    uint32_t& state = head[kSkippedStackWords];
    state = kIsStateWord | (registers_.vgprs / registers_.vgprs_per_block - 1) |
            format_.sgpr_field | lds_bytes() / kLdsUnit << format_.lds_shift;
    state |= (format_.has_accum_offset ? registers_.first_agpr / 4 - 1 : dispatch.wave32) << 24;
    return head;
  }

  // A debugger finds the wave's scratch memory from the shader engine and the slot in this word.
  // The engine does not read those back, because they cannot express every COMPUTE_TMPRING_SIZE.
  uint32_t wave_word(bool first, bool last, uint32_t scratch_wave) const {
    const uint32_t word = first << format_.first_wave_bit | last << format_.last_wave_bit;
    if (grid_.dispatch.scratch_bytes_per_wave == 0)
      return word;
    return word | 1U << format_.scratch_bit |
           bits(scratch_wave % scratch_waves_per_engine_, format_.slot_bits - 1, 0) |
           bits(scratch_wave / scratch_waves_per_engine_, format_.engine_bits - 1, 0)
               << format_.engine_shift;
  }
  bool is_first_wave(uint32_t word) const { return bit(word, format_.first_wave_bit); }
  bool is_last_wave(uint32_t word) const { return bit(word, format_.last_wave_bit); }

  std::vector<uint32_t> pack(const isa::WaveState& wave, const isa::Placement& placement) const {
    std::vector<uint32_t> words(register_words());
    for_each_row(
        [&](size_t row, size_t at) { std::copy_n(wave.rows[row].lane, lanes_, &words[at]); });
    std::copy_n(wave.sgprs, isa::sgpr::kTtmp0, &words[sgprs_at()]);

    uint32_t* hardware = &words[hardware_at()];
    const auto put64 = [&](size_t at, uint64_t value) {
      std::memcpy(&hardware[at], &value, sizeof value);
    };
    hardware[hwreg::kM0] = wave.m0();
    put64(hwreg::kPc, wave.pc);
    put64(hwreg::kExec, wave.exec());
    hardware[hwreg::kStatus] = wave.status(lanes_);
    hardware[hwreg::kTrapStatus] = wave.trap_status;
    hardware[format_.mode] = wave.mode.bits;
    if (format_.flat_scratch)
      put64(*format_.flat_scratch, wave.read<uint64_t>(isa::sgpr::kHiddenFlatScratch));
    hardware[hwreg::kFirstScratchWave] = placement.first_scratch_wave;
    put64(hwreg::kSyncTicket, wave.sync_ticket);

    // The wave was launched with its workgroup id and its index in these registers. They are set
    // again because the shader core, unlike a GPU, lets a kernel overwrite them.
    uint32_t* ttmps = &words[ttmps_at()];
    std::copy_n(&wave.sgprs[isa::sgpr::kTtmp0], kTrapTemporaries, ttmps);
    std::ranges::copy(placement.id, &ttmps[isa::ttmp::kWorkgroupId - isa::sgpr::kTtmp0]);
    uint32_t& index = ttmps[isa::ttmp::kWaveIndex - isa::sgpr::kTtmp0];
    index = (index & ~kWaveIndexMask) | wave.index;
    return words;
  }

  // The inverse of pack(). Returns the placement, without its size.
  isa::Placement unpack(std::span<const uint32_t> words, isa::WaveState& wave) const {
    constexpr uint64_t kPcMask = VGPU_ADDRESS_LIMIT - 1;

    for_each_row(
        [&](size_t row, size_t at) { std::copy_n(&words[at], lanes_, wave.rows[row].lane); });
    std::copy_n(&words[sgprs_at()], isa::sgpr::kTtmp0, wave.sgprs);
    std::copy_n(&words[ttmps_at()], kTrapTemporaries, &wave.sgprs[isa::sgpr::kTtmp0]);

    const uint32_t* hardware = &words[hardware_at()];
    const auto get64 = [&](size_t at) { return uint64_t{hardware[at + 1]} << 32 | hardware[at]; };
    wave.sgprs[isa::sgpr::kM0] = hardware[hwreg::kM0];
    wave.pc = get64(hwreg::kPc) & kPcMask;
    wave.write(isa::sgpr::kExec, get64(hwreg::kExec));
    wave.set_status(hardware[hwreg::kStatus]);
    wave.trap_status = hardware[hwreg::kTrapStatus];
    wave.mode.bits = hardware[format_.mode];
    if (format_.flat_scratch)
      wave.write(isa::sgpr::kHiddenFlatScratch, get64(*format_.flat_scratch));
    wave.sync_ticket = get64(hwreg::kSyncTicket);
    wave.index = wave.sgprs[isa::ttmp::kWaveIndex] & kWaveIndexMask;
    return {wave.read<isa::Dim3>(isa::ttmp::kWorkgroupId), {}, hardware[hwreg::kFirstScratchWave]};
  }

 private:
  // Offsets in a record, in words.
  size_t sgprs_at() const { return size_t{registers_.vgprs} * lanes_; }
  size_t hardware_at() const { return sgprs_at() + format_.sgprs; }
  size_t ttmps_at() const { return hardware_at() + hwreg::kCount; }

  // Calls visit(row, offset in the record) for each vector register. A kernel may declare more than
  // the 256 of each kind that instructions can name. Those take room, but have no row.
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (size_t vgpr = 0; vgpr < std::min(registers_.first_agpr, isa::row::kFirstAgpr); ++vgpr)
      visit(vgpr, vgpr * lanes_);
    for (size_t agpr = 0; agpr < std::min(registers_.agprs(), isa::row::kFirstAgpr); ++agpr)
      visit(isa::row::kFirstAgpr + agpr, (registers_.first_agpr + agpr) * lanes_);
  }

  const Grid& grid_;
  const kfdkit_target& target_;
  const SaveFormat format_;
  const uint32_t lanes_;
  const isa::RegisterCounts registers_;
  const uint32_t scratch_waves_per_engine_;
};

// The address at which the control stack ends and the records begin.
uint64_t records_address(const vgpu_queue_info& queue) {
  return queue.save_area_address + queue.control_stack_bytes;
}

void require_room(size_t stack_bytes, size_t record_bytes, const vgpu_queue_info& queue) {
  if (kSaveAreaHeaderBytes + stack_bytes > queue.control_stack_bytes ||
      queue.control_stack_bytes + record_bytes > queue.save_area_bytes)
    throw QueueError(cause::kSavedState, "the waves do not fit the save area");
}

void require_intact(bool holds, const char* complaint) {
  if (!holds)
    throw QueueError(cause::kSavedState, "the save area is damaged: {}", complaint);
}

}  // namespace

SavedSizes write_waves(std::span<const isa::WorkgroupState> workgroups, const Grid& grid,
                       const vgpu_queue_info& queue, AddressSpace& memory) {
  if (workgroups.empty())
    return {};

  const SaveLayout layout(grid, queue);
  std::vector<uint32_t> stack = layout.stack_head();
  size_t record_bytes = 0;
  for (const auto& [placement, lds, waves] : workgroups) {
    record_bytes += lds.size() + waves.size() * (layout.register_words() * sizeof(uint32_t) +
                                                 layout.gap_bytes());
    for (size_t index = 0; index < waves.size(); ++index)
      stack.push_back(layout.wave_word(index == 0, index + 1 == waves.size(),
                                       placement.first_scratch_wave + waves[index]->index));
  }
  const size_t stack_bytes = stack.size() * sizeof(uint32_t);
  require_room(stack_bytes, record_bytes, queue);

  memory.write(records_address(queue) - stack_bytes, stack.data(), stack_bytes);
  uint64_t top = records_address(queue) + record_bytes;
  const auto push = [&](std::span<const std::byte> bytes) {
    top -= bytes.size();
    memory.write(top, bytes.data(), bytes.size());
  };
  for (const auto& [placement, lds, waves] : workgroups) {
    for (size_t index = 0; index < waves.size(); ++index) {
      top -= layout.gap_bytes();
      if (index == 0)
        push(lds);
      const std::vector<uint32_t> registers = layout.pack(*waves[index], placement);
      push(std::as_bytes(std::span(registers)));
    }
  }
  return {static_cast<uint32_t>(stack_bytes), static_cast<uint32_t>(record_bytes)};
}

void write_save_area_header(SavedSizes sizes, const vgpu_queue_info& queue, AddressSpace& memory) {
  // Readers walk the control stack upwards and the records downwards, so the offsets are those of
  // the start of the stack and of the end of the records.
  const std::array header = {queue.control_stack_bytes - sizes.control_stack, sizes.control_stack,
                             queue.control_stack_bytes + sizes.wave_state, sizes.wave_state};
  memory.write(queue.save_area_address, header.data(), sizeof header);
}

void read_waves(SavedSizes sizes, const Grid& grid, const vgpu_queue_info& queue,
                AddressSpace& memory,
                const std::function<void(const isa::WorkgroupState&)>& visit) {
  if (sizes.control_stack == 0)
    return;
  require_room(sizes.control_stack, sizes.wave_state, queue);

  const SaveLayout layout(grid, queue);
  const std::vector<uint32_t> head = layout.stack_head();
  std::vector<uint32_t> stack(sizes.control_stack / sizeof(uint32_t));
  memory.read(records_address(queue) - sizes.control_stack, stack.data(),
              stack.size() * sizeof(uint32_t));
  require_intact(
      stack.size() > head.size() && stack[kSkippedStackWords] == head[kSkippedStackWords],
      "its control stack is not that of this dispatch");

  size_t unread = sizes.wave_state;
  const auto pop = [&](size_t gap, std::span<std::byte> bytes) {
    require_intact(gap + bytes.size() <= unread, "its control stack lists more than it holds");
    unread -= gap + bytes.size();
    memory.read(records_address(queue) + unread, bytes.data(), bytes.size());
  };
  // A wave's state is large and mostly unused, and a fresh mapping costs only the pages touched.
  const Mapping buffer = Mapping::anonymous(isa::kMaxWaves * sizeof(isa::WaveState));
  auto* const waves = reinterpret_cast<isa::WaveState*>(buffer.data());
  std::vector<std::byte> lds(layout.lds_bytes());
  std::vector<uint32_t> registers(layout.register_words());
  isa::WorkgroupState workgroup = {{}, lds, {}};

  for (const uint32_t word : std::span(stack).subspan(head.size())) {
    const bool first = workgroup.waves.empty();
    require_intact((word & (kIsStateWord | kIsEventWord)) == 0 &&
                       layout.is_first_wave(word) == first &&
                       workgroup.waves.size() < isa::kMaxWaves,
                   "its control stack does not list whole workgroups");
    pop(layout.gap_bytes(), first ? lds : std::span<std::byte>());
    pop(0, std::as_writable_bytes(std::span(registers)));

    isa::WaveState& wave = waves[workgroup.waves.size()];
    const isa::Placement placement = layout.unpack(registers, wave);
    if (first)
      workgroup.placement = placement;
    require_intact(placement.id == workgroup.placement.id,
                   "the waves of a workgroup disagree on its id");
    workgroup.waves.push_back(&wave);
    if (layout.is_last_wave(word)) {
      visit(workgroup);
      workgroup.waves.clear();
    }
  }
  require_intact(workgroup.waves.empty() && unread == 0,
                 "its control stack lists less than it holds");
}

}  // namespace kfdkit::engine
