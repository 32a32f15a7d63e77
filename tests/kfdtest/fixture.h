// SPDX-License-Identifier: MIT
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "common/unique_fd.h"
#include "tests/kfdtest/support/aql_queue.h"

#define ASSERT_KFD(call) ASSERT_EQ(call, HSAKMT_STATUS_SUCCESS)
#define EXPECT_KFD(call) EXPECT_EQ(call, HSAKMT_STATUS_SUCCESS)

namespace kfdkit::test {

// Skips the test unless there is a GPU on which the suite can run kernels from an AQL queue.
class KernelTest : public testing::Test {
 protected:
  void SetUp() override;

  static const std::vector<Gpu>& gpus() { return open_gpus(); }
  static const Gpu& gpu() { return gpus().front(); }
  // Whether the GPUs are kfdkit's, for the few cases that silicon cannot run safely.
  static bool is_virtual();
};

// Also skips the test unless the suite knows the GPU's PM4 and SDMA packets.
class GpuTest : public KernelTest {
 protected:
  void SetUp() override;
};

// One end of a connection between a parent and its child.
class Channel {
 public:
  explicit Channel(UniqueFd socket = {}) : socket_(std::move(socket)) {}

  template <class T = char>
  void send(const T& value = {}) const {
    send_bytes(&value, sizeof value);
  }
  // Throws if the other side ends first.
  template <class T = char>
  T receive() const {
    T value;
    receive_bytes(&value, sizeof value);
    return value;
  }

 private:
  void send_bytes(const void* data, size_t size) const;
  void receive_bytes(void* data, size_t size) const;

  UniqueFd socket_;
};

// A forked process that has opened the driver afresh. The parent's buffers, events and queues are
// invalid in it. join() turns the child's failures and skips into those of the test.
class Child {
 public:
  explicit Child(const std::function<void(const Channel& parent)>& body);
  Child(const Child&) = delete;
  ~Child() { kill(); }

  pid_t pid() const { return pid_; }
  const Channel& channel() const { return channel_; }
  void join();
  // Returns the child's wait status, which tells whether it had already exited.
  int kill();

 private:
  pid_t pid_ = 0;
  Channel channel_;
};

// Runs `body` in a Child and joins it. Use this for a test that causes a GPU fault, or that changes
// a setting of its process such as the XNACK mode.
void in_child(const std::function<void()>& body);

// Runs `kfdctl guest ACTION`. False if that fails, as it does outside a guest of the `kfdctl` that
// $KFDCTL names.
bool control_guest(const std::string& action);
inline bool in_guest() { return control_guest("resume-engine"); }

// The folders in /proc of kfd-engined and its workers.
std::vector<std::filesystem::path> engine_processes();

// A kernel that runs until it is told to stop.
class Spinner {
 public:
  void start(AqlQueue& queue, uint32_t work_items) const {
    queue.dispatch("spin", work_items, {stop_word(), laps_word()});
  }
  void stop() const { store(*stop_word(), 1); }

  bool advances(milliseconds limit = kPatience) const {
    const uint32_t before = load(*laps_word());
    return eventually([&] { return load(*laps_word()) != before; }, limit);
  }
  bool comes_to_rest() const {
    return eventually([&] { return !advances(kGlance); });
  }

  uint32_t* stop_word() const { return &words_[0]; }
  uint32_t* laps_word() const { return &words_[64]; }

 private:
  const Buffer words_ = Buffer::host(kPage);
};

// Whether the queue runs a small kernel, with the right result.
testing::AssertionResult computes(AqlQueue& queue);

// Fills memory with a pattern that depends on the seed and on the offset, and checks for that
// pattern.
void write_pattern(std::span<uint32_t> dwords, uint32_t seed);
testing::AssertionResult has_pattern(std::span<const uint32_t> dwords, uint32_t seed);
testing::AssertionResult all_equal(std::span<const uint32_t> dwords, uint32_t value);

}  // namespace kfdkit::test
