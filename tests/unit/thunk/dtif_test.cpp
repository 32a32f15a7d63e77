// SPDX-License-Identifier: MIT
// The layer of libdtif.so: which ROCr it accepts, and what it writes into that ROCr's memory.
#include <array>
#include <thread>

#include "libhsakmt/abi/layouts.h"
#include "tests/unit/thunk/dtif_client.h"
#include "tests/unit/thunk/fixture.h"

extern "C" void* DtifCreate(const char* client);
extern "C" void DtifDestroy();

namespace {

using testing::HasSubstr;

class Dtif : public Thunk {
 public:
  ~Dtif() override { DtifDestroy(); }

 protected:
  bool start_as(uint16_t major, uint16_t minor) {
    rocr = {.major = major, .minor = minor, .before = true, .interrupts = true, .after = true};
    return start_dtif_client(DtifCreate);
  }
  void start_rocr() {
    ASSERT_TRUE(start_as(1, 15));
    start_with({{}, {}});
  }

  static void read_properties(uint32_t node) {
    HsaNodeProperties properties;
    EXPECT_OK(plain_node_properties(node, &properties));
  }
  static std::string read_clock(uint32_t node) {
    HsaClockCounters clock;
    return stderr_of([&] { EXPECT_OK(hsaKmtGetClockCounters(node, &clock)); });
  }

  DtifClient& rocr = dtif_client();
};

// The versions are those in hsa_ext_amd.h: 1.11 in ROCm 7.0, and 1.15 in 7.2.4.
TEST_F(Dtif, AcceptsRocr70To72) {
  EXPECT_TRUE(start_as(1, 11));
  EXPECT_TRUE(start_as(1, 15));
}

TEST_F(Dtif, RefusesAnotherVersionAndNamesIt) {
  for (const auto& [major, minor] : {std::pair(1, 10), std::pair(1, 16), std::pair(2, 12)}) {
    testing::internal::CaptureStderr();
    EXPECT_FALSE(start_as(major, minor));
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                HasSubstr("libdtif_client.so is " + std::to_string(major) + "." +
                          std::to_string(minor) + "; unset HSA_ENABLE_DTIF"));
  }
}

TEST_F(Dtif, RefusesACallerThatIsNotRocr) {
  EXPECT_THAT(stderr_of([] { EXPECT_EQ(DtifCreate("HSA"), nullptr); }),
              HasSubstr("does not give its version"));
}

TEST_F(Dtif, WritesOnlyTheBytesThatEveryRocr7Has) {
  start_rocr();
  std::array<uint32_t, 100> words;
  words.fill(UINT32_MAX);
  ASSERT_OK(plain_node_properties(1, words.data()));
  EXPECT_EQ(words[360 / 4], FakeKfd::gpu_id(1));
  EXPECT_NE(words[364 / 4], UINT32_MAX);
  EXPECT_EQ(words[368 / 4], UINT32_MAX);
  words.fill(UINT32_MAX);
  ASSERT_OK(plain_link_properties(1, 1, words.data()));
  EXPECT_NE(words[48 / 4], UINT32_MAX);
  EXPECT_EQ(words[52 / 4], UINT32_MAX);
}

TEST_F(Dtif, TurnsInterruptsBackOnForEachGpu) {
  start_rocr();
  for (const uint32_t gpu : {1, 2}) {
    read_properties(gpu);
    rocr.interrupts = false;
    EXPECT_EQ(read_clock(gpu), "");
    EXPECT_TRUE(rocr.interrupts);
  }
}

TEST_F(Dtif, WritesNothingIfTwoBytesCouldBeTheSwitch) {
  start_rocr();
  read_properties(1);
  rocr.interrupts = rocr.after = false;
  EXPECT_THAT(read_clock(1), HasSubstr("cannot turn ROCr's interrupts back on"));
  EXPECT_FALSE(rocr.interrupts || rocr.after);
}

// A program may make the same two calls later, while ROCr's other variables change.
TEST_F(Dtif, LooksForTheSwitchOnlyAtTheFirstGpu) {
  start_rocr();
  read_properties(1);
  rocr.interrupts = false;
  read_clock(1);

  read_properties(1);
  rocr.after = false;
  EXPECT_EQ(read_clock(1), "");
  EXPECT_FALSE(rocr.after);
}

TEST_F(Dtif, DoesNotLookAgainAfterAFailure) {
  start_rocr();
  read_properties(1);
  rocr.interrupts = rocr.after = false;
  read_clock(1);

  read_properties(2);
  rocr.before = false;
  read_clock(2);
  EXPECT_FALSE(rocr.before);
}

TEST_F(Dtif, LeavesInterruptsOffIfTheUserWantsThat) {
  set("HSA_ENABLE_INTERRUPT", "0");
  start_rocr();
  rocr.interrupts = false;
  read_properties(1);
  rocr.before = false;
  EXPECT_EQ(read_clock(1), "");
  EXPECT_FALSE(rocr.interrupts || rocr.before);
}

TEST_F(Dtif, WritesNothingAtAnyOtherReadingOfAClock) {
  start_rocr();
  const auto stays_off_at = [&](const std::function<void()>& reading) {
    rocr.before = false;
    reading();
    return !std::exchange(rocr.before, true);
  };
  read_properties(0);
  EXPECT_TRUE(stays_off_at([] { read_clock(0); })) << "of a CPU";
  read_properties(1);
  EXPECT_TRUE(stays_off_at([] { std::thread(read_clock, 1).join(); })) << "on another thread";
  EXPECT_TRUE(stays_off_at([] { read_clock(2); })) << "of another GPU";
  EXPECT_TRUE(stays_off_at([] { read_clock(1); })) << "a second time";
}

}  // namespace
