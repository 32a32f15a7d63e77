// SPDX-License-Identifier: MIT
#pragma once

#include "tests/kfdtest/fixture.h"
#include "tests/kfdtest/support/svm.h"

namespace kfdkit::test {

// The parameter is the XNACK mode. That is a setting of a process, so in_mode() runs the body of
// each test in a child.
class SvmTest : public GpuTest, public testing::WithParamInterface<bool> {
 public:
  static std::string name(const testing::TestParamInfo<bool>& info) {
    return info.param ? "XnackOn" : "XnackOff";
  }

 protected:
  void SetUp() override;

  static bool xnack() { return GetParam(); }
  static void in_mode(const std::function<void()>& body);
  // Whether pages can go to VRAM. That takes a kernel with DEVICE_PRIVATE.
  static bool can_migrate();
  // Registers the pages for the first GPU if XNACK is off. With XNACK, a GPU page fault does that.
  static void make_reachable(const Pages& pages);
};

// A GPU's view of memory, by way of an SDMA queue.
class GpuView {
 public:
  explicit GpuView(const Gpu& gpu) : queue_(gpu) {}

  testing::AssertionResult fill(const Pages& pages, uint32_t value);
  testing::AssertionResult holds(const Pages& pages, uint32_t value);
  testing::AssertionResult has_pattern(const Pages& pages, uint32_t seed);

  // These provoke a fatal fault, so the process cannot use that GPU afterwards.
  testing::AssertionResult cannot_read(const Pages& pages);
  testing::AssertionResult cannot_write(const Pages& pages);

 private:
  testing::AssertionResult finish();
  testing::AssertionResult faults_at(const Pages& pages, bool read_only);

  const FaultWatcher faults_;
  SdmaQueue queue_;
};

// A kernel that keeps adding 1 to the first dword of a page, and counts how often it did.
class Adder {
 public:
  Adder(const Gpu& gpu, const Pages& page);
  ~Adder() { store(stop_[0], 1); }

  uint64_t stop();

 private:
  const Buffer stop_ = Buffer::host(kPage);
  const Buffer results_ = Buffer::host(kPage);
  AqlQueue queue_;
};

}  // namespace kfdkit::test
