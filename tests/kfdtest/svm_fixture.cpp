// SPDX-License-Identifier: MIT
#include "tests/kfdtest/svm_fixture.h"

#include <fstream>

namespace kfdkit::test {

void SvmTest::SetUp() {
  GpuTest::SetUp();
  if (!IsSkipped() && !gpu().properties.Capability.ui32.SVMAPISupported)
    GTEST_SKIP() << "the driver offers no shared virtual memory";
}

void SvmTest::in_mode(const std::function<void()>& body) {
  in_child([&] {
    const HSAKMT_STATUS status = hsaKmtSetXNACKMode(xnack());
    if (status == HSAKMT_STATUS_NOT_SUPPORTED)
      GTEST_SKIP() << "the GPUs do not have this XNACK mode";
    ASSERT_KFD(status);
    body();
  });
}

bool SvmTest::can_migrate() {
  return !is_virtual() ||
         std::ifstream("/sys/module/kfdkit_amdgpu/parameters/migration").get() == 'Y';
}

void SvmTest::make_reachable(const Pages& pages) {
  if (!xnack())
    pages.allow(gpu());
}

testing::AssertionResult GpuView::finish() {
  return queue_.finish() ? testing::AssertionSuccess()
                         : testing::AssertionFailure() << "the GPU faulted or hangs";
}

testing::AssertionResult GpuView::fill(const Pages& pages, uint32_t value) {
  queue_.fill(pages.data, value, pages.size);
  return finish();
}

testing::AssertionResult GpuView::holds(const Pages& pages, uint32_t value) {
  const Buffer seen = Buffer::host(pages.size);
  queue_.copy(seen.data(), pages.data, pages.size);
  const testing::AssertionResult result = finish();
  return result ? all_equal(seen.as(), value) : result;
}

testing::AssertionResult GpuView::has_pattern(const Pages& pages, uint32_t seed) {
  const Buffer seen = Buffer::host(pages.size);
  queue_.copy(seen.data(), pages.data, pages.size);
  const testing::AssertionResult result = finish();
  return result ? test::has_pattern(seen.as(), seed) : result;
}

testing::AssertionResult GpuView::faults_at(const Pages& pages, bool read_only) {
  const std::optional<HsaMemoryAccessFault> fault = faults_.wait();
  if (!fault)
    return testing::AssertionFailure() << "the GPU did not fault";
  if (fault->VirtualAddress != pages.address() || (fault->Failure.ReadOnly != 0) != read_only)
    return testing::AssertionFailure() << "the fault is at " << fault->VirtualAddress
                                       << ", with ReadOnly " << fault->Failure.ReadOnly;
  return testing::AssertionSuccess();
}

testing::AssertionResult GpuView::cannot_read(const Pages& pages) {
  const Buffer seen = Buffer::host(kPage);
  queue_.copy(seen.data(), pages.data, 4);
  return faults_at(pages, false);
}

testing::AssertionResult GpuView::cannot_write(const Pages& pages) {
  queue_.fence(pages.data, 0xbad);
  return faults_at(pages, true);
}

Adder::Adder(const Gpu& gpu, const Pages& page) : queue_(gpu) {
  const uint32_t before = load(page.dwords()[0]);
  queue_.dispatch("spin_and_sum", 64, {stop_.data(), page.data, results_.data()});
  if (!eventually([&] { return load(page.dwords()[0]) != before; }))
    throw std::runtime_error("the kernel does not start");
}

uint64_t Adder::stop() {
  store(stop_[0], 1);
  if (!queue_.finish())
    throw std::runtime_error("the kernel does not end");
  uint64_t total = 0;
  for (size_t item = 0; item < 64; ++item)
    total += results_.as<uint64_t>()[2 * item + 1];
  return total;
}

}  // namespace kfdkit::test
