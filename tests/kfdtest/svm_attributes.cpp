// SPDX-License-Identifier: MIT
//
// The attributes of shared virtual memory, their effects, and how the driver reports its work.
#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <thread>

#include "tests/kfdtest/svm_fixture.h"

namespace kfdkit::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

using SvmAttributes = SvmTest;
INSTANTIATE_TEST_SUITE_P(, SvmAttributes, testing::Bool(), SvmTest::name);

// The attributes that were set on one page, or those that several pages have in common.
struct PageModel {
  void apply(const HSA_SVM_ATTRIBUTE& attribute) {
    switch (attribute.type) {
      case HSA_SVM_ATTR_PREFERRED_LOC:
        preferred = attribute.value;
        break;
      case HSA_SVM_ATTR_PREFETCH_LOC:
        prefetch = attribute.value;
        break;
      case HSA_SVM_ATTR_SET_FLAGS:
        set_flags |= attribute.value;
        break;
      case HSA_SVM_ATTR_CLR_FLAGS:
        set_flags &= ~attribute.value;
        break;
      case HSA_SVM_ATTR_GRANULARITY:
        granularity = std::min(attribute.value, 63U);
        break;
      default:
        access[attribute.value] = attribute.type;
    }
    clear_flags = ~set_flags;
  }

  void intersect(const PageModel& other) {
    preferred = preferred == other.preferred ? preferred : INVALID_NODEID;
    prefetch = prefetch == other.prefetch ? prefetch : INVALID_NODEID;
    set_flags &= other.set_flags;
    clear_flags &= other.clear_flags;
    granularity = std::min(granularity, other.granularity);
    for (auto& [node, type] : access)
      type = type == other.access.at(node) ? type : uint32_t{HSA_SVM_ATTR_NO_ACCESS};
  }

  void expect_of(const Pages& pages) const {
    EXPECT_EQ(pages.get(HSA_SVM_ATTR_PREFERRED_LOC).value, preferred);
    EXPECT_EQ(pages.get(HSA_SVM_ATTR_PREFETCH_LOC).value, prefetch);
    EXPECT_EQ(pages.get(HSA_SVM_ATTR_SET_FLAGS).value, set_flags);
    EXPECT_EQ(pages.get(HSA_SVM_ATTR_CLR_FLAGS).value, clear_flags);
    EXPECT_EQ(pages.get(HSA_SVM_ATTR_GRANULARITY).value, granularity);
    for (const auto& [node, type] : access)
      EXPECT_EQ(pages.get(HSA_SVM_ATTR_ACCESS, node).type, type);
  }

  uint32_t preferred = INVALID_NODEID;
  uint32_t prefetch = INVALID_NODEID;
  uint32_t set_flags = HSA_SVM_FLAG_HOST_ACCESS | HSA_SVM_FLAG_COHERENT;
  uint32_t clear_flags = ~set_flags;
  uint32_t granularity = 9;
  std::map<uint32_t, uint32_t> access;
};

HSA_SVM_ATTRIBUTE random_attribute(std::mt19937& random, const std::vector<Gpu>& gpus) {
  const uint32_t type = random() % (HSA_SVM_ATTR_GRANULARITY + 1);
  const uint32_t node = gpus[random() % gpus.size()].node;
  switch (type) {
    case HSA_SVM_ATTR_PREFERRED_LOC:
      return {type, std::array<uint32_t, 3>{node, kRamNode, INVALID_NODEID}[random() % 3]};
    case HSA_SVM_ATTR_PREFETCH_LOC:
      return {type, random() % 2 ? node : kRamNode};
    case HSA_SVM_ATTR_SET_FLAGS:
    case HSA_SVM_ATTR_CLR_FLAGS:
      return {type, 1U << random() % 6};
    case HSA_SVM_ATTR_GRANULARITY:
      return {type, std::array<uint32_t, 4>{0, 4, 9, 1000}[random() % 4]};
    default:
      return {type, node};
  }
}

TEST_P(SvmAttributes, RangesSplitAndMergeAsAModelOfEachPageDoes) {
  in_mode([] {
    constexpr size_t kPages = 40;
    const OwnPages memory(kPages * kPage);
    std::array<std::optional<PageModel>, kPages> model;
    PageModel defaults;
    for (const Gpu& each : gpus())
      defaults.access[each.node] = xnack() ? HSA_SVM_ATTR_ACCESS : HSA_SVM_ATTR_NO_ACCESS;

    std::mt19937 random(xnack() ? 1 : 2);
    for (int step = 0; step < 1500 && !HasFailure(); ++step) {
      SCOPED_TRACE(step);
      const size_t first = random() % kPages;
      const size_t count = 1 + random() % std::min<size_t>(kPages - first, step % 4 ? 6 : kPages);
      const Pages pages = memory.part(first, count);
      const auto models = std::span(model).subspan(first, count);

      if (const uint32_t action = random() % 8; action == 0) {
        replace(pages);
        std::ranges::fill(models, std::nullopt);
      } else if (action < 4) {
        std::vector<HSA_SVM_ATTRIBUTE> attributes(1 + random() % 3);
        std::ranges::generate(attributes, [&] { return random_attribute(random, gpus()); });
        pages.set(attributes);
        for (std::optional<PageModel>& page : models) {
          page = page.value_or(defaults);
          for (const HSA_SVM_ATTRIBUTE& attribute : attributes)
            page->apply(attribute);
        }
      } else {
        std::optional<PageModel> common;  // Unregistered pages do not count.
        for (const std::optional<PageModel>& page : models) {
          if (page && common)
            common->intersect(*page);
          else if (page)
            common = page;
        }
        common.value_or(defaults).expect_of(pages);
      }
    }
  });
}

TEST_P(SvmAttributes, NoAccessFaultsEvenAfterUse) {
  in_mode([] {
    const OwnPages pages(3 * kPage);
    pages.allow(gpu());
    GpuView view(gpu());
    ASSERT_TRUE(view.fill(pages, 1));
    pages.part(1, 1).set({{HSA_SVM_ATTR_NO_ACCESS, gpu().node}});
    EXPECT_TRUE(view.holds(pages.part(0, 1), 1));
    EXPECT_TRUE(view.holds(pages.part(2, 1), 1));
    EXPECT_TRUE(view.cannot_read(pages.part(1, 1)));
  });
}

TEST_P(SvmAttributes, AccessIsPerGpu) {
  if (gpus().size() < 2)
    GTEST_SKIP() << "this needs two GPUs";
  in_mode([] {
    const OwnPages pages(kPage);
    pages.set(
        {{HSA_SVM_ATTR_ACCESS_IN_PLACE, gpus()[1].node}, {HSA_SVM_ATTR_NO_ACCESS, gpu().node}});
    EXPECT_TRUE(GpuView(gpus()[1]).fill(pages, 1));
    EXPECT_TRUE(GpuView(gpu()).cannot_read(pages));
  });
}

TEST_P(SvmAttributes, ReadOnlyFaultsOnAWriteUntilItIsCleared) {
  in_mode([] {
    const OwnPages pages(2 * kPage);
    pages.allow(gpu());
    GpuView view(gpu());
    pages.set({{HSA_SVM_ATTR_SET_FLAGS, HSA_SVM_FLAG_GPU_RO}});
    EXPECT_TRUE(view.holds(pages, 0));
    pages.set({{HSA_SVM_ATTR_CLR_FLAGS, HSA_SVM_FLAG_GPU_RO}});
    ASSERT_TRUE(view.fill(pages, 1));

    pages.part(1, 1).set({{HSA_SVM_ATTR_SET_FLAGS, HSA_SVM_FLAG_GPU_RO}});
    ASSERT_TRUE(view.fill(pages.part(0, 1), 2));
    EXPECT_TRUE(view.holds(pages.part(1, 1), 1));
    EXPECT_TRUE(view.cannot_write(pages.part(1, 1)));
    EXPECT_TRUE(all_equal(pages.part(1, 1).dwords(), 1));
  });
}

TEST_P(SvmAttributes, TheXnackModeIsFixedWhileAQueueExists) {
  in_mode([] {
    {
      const SdmaQueue queue(gpu());
      EXPECT_NE(hsaKmtSetXNACKMode(!xnack()), HSAKMT_STATUS_SUCCESS);
    }
    HSAint32 mode = -1;
    ASSERT_KFD(hsaKmtGetXNACKMode(&mode));
    EXPECT_EQ(mode, xnack());
  });
}

TEST_P(SvmAttributes, TurningXnackOffTakesUnregisteredPagesAway) {
  in_mode([] {
    const OwnPages pages(kPage);
    if (hsaKmtSetXNACKMode(1) != HSAKMT_STATUS_SUCCESS)
      GTEST_SKIP() << "the GPUs have no XNACK";
    if (!is_virtual())
      GTEST_SKIP() << "Linux's driver registers what the GPU has touched";
    ASSERT_TRUE(GpuView(gpu()).fill(pages, 1));
    ASSERT_KFD(hsaKmtSetXNACKMode(xnack()));
    GpuView view(gpu());
    EXPECT_TRUE(xnack() ? view.holds(pages, 1) : view.cannot_read(pages));
  });
}

class SvmReports : public SvmTest {
 protected:
  void SetUp() override {
    SvmTest::SetUp();
    if (!IsSkipped() && !hsaKmtOpenSMI)
      GTEST_SKIP() << "this libhsakmt has no hsaKmtOpenSMI()";
  }

  static std::string hex(uint64_t value) {
    return (std::ostringstream() << std::hex << value).str();
  }
  static std::string id() { return hex(gpu().properties.KFDGpuID); }
  static std::string at(const Pages& pages) { return "@" + hex(pages.address() / kPage); }
  static uint64_t faults() { return gpu().own_counter("faults"); }
};
INSTANTIATE_TEST_SUITE_P(, SvmReports, testing::Bool(), SvmTest::name);

TEST_P(SvmReports, OnlyXnackShowsPageFaults) {
  in_mode([] {
    const OwnPages page(kPage);
    page.set({{HSA_SVM_ATTR_ACCESS, gpu().node}, {HSA_SVM_ATTR_PREFERRED_LOC, kRamNode}});
    GpuView view(gpu());
    EventStream events(gpu());
    ASSERT_TRUE(view.fill(page, 1));

    EXPECT_EQ(faults() > 0, xnack());
    if (xnack()) {
      const std::string where = at(page) + "(" + id() + ")";
      EXPECT_THAT(events.lines(HSA_SMI_EVENT_PAGE_FAULT_START), Contains(where + " W"));
      EXPECT_THAT(events.lines(HSA_SMI_EVENT_PAGE_FAULT_END), Contains(where + " U"));
    } else {
      EXPECT_THAT(events.lines(HSA_SMI_EVENT_PAGE_FAULT_START), IsEmpty());
    }
  });
}

TEST_P(SvmReports, AnInvalidationEvictsTheQueuesUnlessTheGpuCanFault) {
  in_mode([] {
    for (const bool always_mapped : {false, true}) {
      const OwnPages pages(2 * kPage);
      pages.allow(gpu());
      if (always_mapped)
        pages.set({{HSA_SVM_ATTR_SET_FLAGS, HSA_SVM_FLAG_GPU_ALWAYS_MAPPED}});
      GpuView view(gpu());
      ASSERT_TRUE(view.fill(pages, 1));
      EventStream events(gpu());
      pages.advise(MADV_DONTNEED);
      EXPECT_TRUE(view.holds(pages, 0));

      if (xnack() && !always_mapped) {
        EXPECT_THAT(events.lines(HSA_SMI_EVENT_UNMAP_FROM_GPU),
                    Contains(at(pages) + "(2) " + id() + " 0"));
        EXPECT_THAT(events.lines(HSA_SMI_EVENT_QUEUE_EVICTION), IsEmpty());
      } else {
        // The copy has run, so the restore must have come already.
        EXPECT_THAT(events.lines(HSA_SMI_EVENT_QUEUE_EVICTION), Contains(id() + " 0"));
        EXPECT_THAT(events.lines(HSA_SMI_EVENT_QUEUE_RESTORE), Contains(id() + " 0"));
      }
    }
  });
}

TEST_P(SvmReports, ARestoreBacksOffButComesInTheEnd) {
  in_mode([] {
    const OwnPages pages(256 * kPage);
    pages.use_small_pages();
    pages.set({{HSA_SVM_ATTR_ACCESS, gpu().node},
               {HSA_SVM_ATTR_SET_FLAGS, HSA_SVM_FLAG_GPU_ALWAYS_MAPPED}});
    GpuView view(gpu());
    EXPECT_TRUE(eventually([&] {
      EXPECT_TRUE(view.fill(pages, 1));
      EventStream events(gpu());
      // The sleeps make the invalidations go on for longer than the driver's whole back-off, even
      // on a fast machine.
      for (size_t page = 0; page < pages.count(); ++page) {
        pages.part(page, 1).advise(MADV_DONTNEED);
        std::this_thread::sleep_for(milliseconds(1));
      }
      const std::vector<std::string> restores = events.lines(HSA_SMI_EVENT_QUEUE_RESTORE);
      return restores.size() > 1 && restores.front() == id() + " R" &&
             std::ranges::count(restores, id() + " 0") > 0;
    }));
  });
}

TEST_P(SvmReports, MigrationsShowWithTheirCause) {
  if (!can_migrate())
    GTEST_SKIP() << "the kernel has no DEVICE_PRIVATE";
  in_mode([] {
    const OwnPages pages(4 * kPage);
    EventStream events(gpu());
    pages.prefetch(gpu().node);
    EXPECT_EQ(gpu().own_counter("page_in"), 4);
    EXPECT_TRUE(all_equal(pages.dwords(), 0));
    EXPECT_EQ(gpu().own_counter("page_out"), 4);

    const std::string in = at(pages) + "(4) 0->" + id();
    const std::string out = at(pages) + "(4) " + id() + "->0";
    const std::string wishes = " " + id() + ":ffffffff";
    EXPECT_THAT(events.lines(HSA_SMI_EVENT_MIGRATE_START),
                testing::ElementsAre(in + wishes + " 0", out + wishes + " 2"));
    EXPECT_THAT(events.lines(HSA_SMI_EVENT_MIGRATE_END),
                testing::ElementsAre(in + " 0 0", out + " 2 0"));
  });
}

TEST_P(SvmReports, TracepointsShowTheSame) {
  const std::string tracing = "/sys/kernel/tracing/";
  if (!(std::ofstream(tracing + "events/kfdkit/enable") << 1 << std::flush))
    GTEST_SKIP() << "this needs root, tracefs and kfdkit's driver";
  std::ofstream(tracing + "trace").flush();
  in_mode([] {
    const OwnPages page(kPage);
    page.allow(gpu());
    page.prefetch(gpu().node);
    GpuView view(gpu());
    ASSERT_TRUE(view.fill(page, 1));
    page.advise(MADV_DONTNEED);
    EXPECT_TRUE(view.holds(page, 0));
  });
  std::ofstream(tracing + "events/kfdkit/enable") << 0;

  const std::string trace =
      (std::ostringstream() << std::ifstream(tracing + "trace").rdbuf()).str();
  EXPECT_THAT(trace, HasSubstr(xnack() ? "write=1 migrated=0 result=0" : " evicted"));
  EXPECT_THAT(trace, HasSubstr(xnack() ? "svm_unmap" : " restored"));
  EXPECT_EQ(trace.find("moved=1 from=0") != std::string::npos, can_migrate());
}

}  // namespace
}  // namespace kfdkit::test
