// SPDX-License-Identifier: MIT
// Unit tests for edge cases that would each need a boot, or a process, in tests/system.
#include <fcntl.h>
#include <gtest/gtest.h>

#include <csignal>

#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/protocol/link.h"
#include "tools/kfdctl/protocol/spec.h"
#include "tools/kfdctl/vm/folders.h"
#include "tools/kfdctl/vm/kernel_log.h"
#include "tools/kfdctl/vm/memory.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

std::string report_of(std::string_view console) {
  KernelLog log;
  for (const char& character : console)
    log.append({&character, 1});
  return log.report();
}

TEST(KernelLog, ReportsEachKindOfBugFromItsFirstLine) {
  for (const std::string line : {
           "[    1.5] WARNING: CPU: 0 PID: 1 at kernel/x.c:1 f+0x1/0x2",
           "[    1.5][    T1] BUG: KASAN: slab-use-after-free in f+0x1/0x2",
           "[    1.5] WARNING: possible circular locking dependency detected",
           "[    1.5] INFO: task a:1 blocked for more than 120 seconds.",
           "[    1.5] Oops: general protection fault",
           "[    1.5] kmemleak: 2 new suspected memory leaks (see /sys/kernel/debug/kmemleak)",
       }) {
    EXPECT_EQ(report_of("[    1.0] fine\r\n" + line + "\r\nnext\r\n"), line + "\nnext\n");
  }
}

TEST(KernelLog, IgnoresLinesThatOnlyLookAlarming) {
  EXPECT_EQ(report_of("[    0.1] Spectre V2 : WARNING: Unprivileged eBPF is enabled\n"
                      "[    0.2] kmemleak: Automatic memory scanning thread started\n"
                      "[    0.3] kfdkit_amdgpu: loading out-of-tree module taints kernel.\n"),
            "");
}

TEST(KernelLog, IsNotFooledByTheNameOrTheWordsOfAProgram) {
  EXPECT_EQ(report_of("<6>[    1.5] BUG: 1[75]: segfault at 0 ip 0 sp 0 error 4\n"
                      "<4>[    1.6] WARNING: invoked oom-killer: gfp_mask=0xcc0, order=0\n"
                      "<4>[    1.7] Oops:: page allocation failure: order:4\n"
                      "<8>[    1.8] Kernel panic, writes a program to /dev/kmsg\n"),
            "");
  EXPECT_EQ(report_of("<1>[    1.9] BUG: real\n"), "[    1.9] BUG: real\n");
}

TEST(KernelLog, TellsAStaleBreakpointFromOtherBugs) {
  for (const auto& [text, stale] : {std::pair{"[    4.5] Oops: int3: 0000 [#1] SMP\n", true},
                                    {"[    4.5] int3: 0000 [#1] SMP\n", true},
                                    {"[    4.5] BUG: first\n[    4.6] int3: 0000\n", false},
                                    {"[    4.5] fine\n", false}}) {
    KernelLog log;
    log.append(text);
    EXPECT_EQ(log.hit_stale_breakpoint(), stale) << text;
  }
}

TEST(KernelLog, StaysSmallUnderAFlood) {
  KernelLog log;
  for (int i = 0; i < 50000; ++i)
    log.append("WARNING: again\n");
  EXPECT_LT(log.report().size(), 70000);
  EXPECT_LT(log.last_lines().size(), 1000);
}

TEST(Folders, LeavesOutWhatAnotherMountCovers) {
  const GuestFolders plan = plan_folders({"/tmp/a/b", "/tmp/a", "/tmp/ab", "/proc/1", "/var"},
                                         {"/tmp", "/tmp/x", "/var/tmp", "/run"});
  EXPECT_EQ(plan.shares, (Strings{"/tmp/a", "/tmp/ab", "/var"}));
  EXPECT_EQ(plan.private_folders, (Strings{"/run", "/tmp"}));
  EXPECT_EQ(plan.shares_on_top, (Strings{"/tmp/a", "/tmp/ab"}));
}

TEST(Folders, SharedRootDoesNotCoverSharedMemory) {
  EXPECT_EQ(plan_folders({"/", "/dev/shm/a", "/dev"}, {}).shares, (Strings{"/", "/dev/shm/a"}));
}

class DefaultMemory : public testing::Test {
 protected:
  DefaultMemory() { put("proc/meminfo", "MemTotal:       16777216 kB\nMemFree: 1 kB\n"); }
  void TearDown() override { fs::remove_all(root_); }

  void put(const fs::path& file, std::string_view text) {
    fs::create_directories((root_ / file).parent_path());
    write_file(root_ / file, text);
  }

  const fs::path root_ = testing::TempDir() + "memory." + std::to_string(getpid());
};

TEST_F(DefaultMemory, FollowsTheLowestLimitOfACgroupAndItsAncestors) {
  put("proc/self/cgroup", "0::/outer/inner\n");
  put("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  EXPECT_EQ(default_memory_mib(root_), 12288);
  put("sys/fs/cgroup/outer/memory.max", "4294967296\n");
  EXPECT_EQ(default_memory_mib(root_), 3072);
}

TEST_F(DefaultMemory, FindsTheLimitOfAContainerOnVersion1) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n0::/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
  EXPECT_EQ(default_memory_mib(root_), 768);
}

TEST(Environment, AddsAndRemovesOnlyItsOwnLibraryFolder) {
  Environment environment({"LD_LIBRARY_PATH=/a:/ours::/b"});
  environment.prefer_libraries_in("/ours");
  EXPECT_EQ(environment.entries(), Strings{"LD_LIBRARY_PATH=/ours:/a::/b"});
  environment.ignore_libraries_in("/ours");
  EXPECT_EQ(environment.entries(), Strings{"LD_LIBRARY_PATH=/a::/b"});
}

TEST(Environment, NeverPutsTheCurrentFolderOnTheLibraryPath) {
  Environment environment({"LD_LIBRARY_PATH="});
  environment.prefer_libraries_in("/ours");
  EXPECT_EQ(environment.entries(), Strings{"LD_LIBRARY_PATH=/ours"});
  environment.ignore_libraries_in("/ours");
  EXPECT_EQ(environment.entries(), Strings{});
  EXPECT_THROW(environment.prefer_libraries_in("/a:b"), std::runtime_error);
}

TEST(GuestSpec, CarriesAnyBytes) {
  GuestSpec spec;
  spec.process.command = {"", "\xff\xfe", "a\nb"};
  EXPECT_EQ(GuestSpec::parse(spec.serialize()).process.command, spec.process.command);
}

class LinkTest : public testing::Test {
 protected:
  LinkTest() {
    signal(SIGPIPE, SIG_IGN);
    auto [first, second] = make_socket_pair();
    guest_ = std::make_unique<GuestLink>(std::move(first), [](auto, const std::string&) {});
    host_ = std::make_unique<GuestLink>(
        std::move(second), [this](auto, const std::string& text) { messages_.push_back(text); });
  }

  void connect(GuestLink::Stream stream, const std::string& data, UniqueFd sink) {
    guest_->add_source(stream, std::make_unique<Source>(memory_file(data)));
    host_->add_sink(stream, std::make_unique<Sink>(std::move(sink)));
  }

  void settle() {
    for (int round = 0; round < 500; ++round) {
      guest_->pump({}, 0ms);
      host_->pump({}, 0ms);
    }
  }

  const std::string flood_ = std::string(2'000'000, 'x') + "end";
  std::unique_ptr<GuestLink> guest_;
  std::unique_ptr<GuestLink> host_;
  Strings messages_;
};

TEST_F(LinkTest, AStreamThatNobodyReadsHoldsUpNothingElse) {
  Pipe unread = make_pipe();
  const UniqueFd file = memory_file("");
  connect(GuestLink::output_of(1), flood_, std::move(unread.write));
  connect(GuestLink::output_of(2), flood_, duplicate(file.get()));
  settle();
  guest_->send(GuestLink::Message::kFinished, "0");
  settle();

  lseek(file.get(), 0, SEEK_SET);
  EXPECT_TRUE(read_all(file.get()) == flood_);
  EXPECT_EQ(messages_, Strings{"0"});
  EXPECT_FALSE(guest_->sources_ended());
}

TEST_F(LinkTest, AReaderThatLeavesEndsTheSource) {
  connect(GuestLink::output_of(1), flood_, make_pipe().write);
  settle();
  EXPECT_TRUE(guest_->sources_ended());
  EXPECT_EQ(host_->write_error(), 0);
}

TEST_F(LinkTest, AFullDiskIsRemembered) {
  connect(GuestLink::output_of(1), "text", open_file("/dev/full", O_WRONLY));
  settle();
  EXPECT_EQ(host_->write_error(), ENOSPC);
}

TEST_F(LinkTest, InputStaysInItsPipeUntilTheFarReaderTakesIt) {
  Pipe near = make_pipe();
  Pipe far = make_pipe();
  write_all(near.write.get(), "read|unread");
  near.write = {};
  host_->add_source(GuestLink::input_of(0),
                    std::make_unique<PeekingSource>(duplicate(near.read.get())));
  guest_->add_sink(GuestLink::input_of(0),
                   std::make_unique<TrackingSink>(std::move(far.write), duplicate(far.read.get())));
  settle();
  std::string taken(5, '\0');
  ASSERT_TRUE(read_exactly(far.read.get(), taken.data(), taken.size()));
  guest_->drain();
  settle();
  EXPECT_EQ(taken, "read|");
  EXPECT_EQ(read_all(near.read.get()), "unread");
}

}  // namespace
}  // namespace kfdctl
