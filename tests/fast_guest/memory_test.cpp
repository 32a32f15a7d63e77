// SPDX-License-Identifier: MIT
//
// User-Mode Linux mirrors a process's page tables in the mappings of a host process. These cases
// try to make the two disagree. The expected results are those of Linux's manual pages.
#include <gtest/gtest.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <optional>
#include <thread>

#include "common/mapping.h"
#include "common/unique_fd.h"

namespace kfdkit {
namespace {

constexpr size_t kPage = 4096;
// More than the 65,530 mappings that a host allows a process by default.
constexpr size_t kManyPages = 70'000;

volatile uint64_t& word(const Mapping& memory, size_t page) {
  return *reinterpret_cast<volatile uint64_t*>(memory.data() + page * kPage);
}

// Of the pages 0, stride, 2 * stride and so on, each of which should hold its number plus `bias`.
size_t count_wrong(const Mapping& memory, size_t stride = 1, uint64_t bias = 1) {
  size_t wrong = 0;
  for (size_t page = 0; page < memory.size() / kPage; page += stride)
    wrong += word(memory, page) != page + bias;
  return wrong;
}

void fill(const Mapping& memory, size_t stride = 1) {
  for (size_t page = 0; page < memory.size() / kPage; page += stride)
    word(memory, page) = page + 1;
}

struct Fault {
  int signal;
  void* address;
};

// Stores to `address`, and returns the fault that this causes.
std::optional<Fault> store_to(std::byte* address) {
  static sigjmp_buf resume;
  static Fault fault;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
    fault = {signal, info->si_addr};
    siglongjmp(resume, 1);
  };
  sigaction(SIGSEGV, &action, nullptr);
  sigaction(SIGBUS, &action, nullptr);
  if (sigsetjmp(resume, 1) != 0)
    return fault;
  *static_cast<volatile std::byte*>(address) = std::byte{1};
  return std::nullopt;
}

TEST(ManyMappings, TouchingDownwards) {
  const Mapping memory = Mapping::anonymous(kManyPages * kPage);
  for (size_t page = kManyPages; page-- > 0;)
    word(memory, page) = page + 1;
  EXPECT_EQ(count_wrong(memory), 0U);
}

TEST(ManyMappings, FillingTwoArraysInOneLoop) {
  const Mapping first = Mapping::anonymous(kManyPages / 2 * kPage);
  const Mapping second = Mapping::anonymous(first.size());
  for (size_t page = 0; page < kManyPages / 2; ++page) {
    word(first, page) = page + 1;
    word(second, page) = page + 2;
  }
  EXPECT_EQ(count_wrong(first), 0U);
  EXPECT_EQ(count_wrong(second, 1, 2), 0U);
}

// No two of these pages can share a host mapping, however they are allocated. A forked child gets
// all of them at once.
TEST(ManyMappings, TouchingEveryOtherPageAndForking) {
  const Mapping memory = Mapping::anonymous(2 * kManyPages * kPage);
  fill(memory, 2);
  EXPECT_EQ(count_wrong(memory, 2), 0U);

  const pid_t child = checked(fork(), "fork");
  if (child == 0)
    _exit(count_wrong(memory, 2) == 0 ? 0 : 1);
  int status = -1;
  checked(waitpid(child, &status, 0), "waitpid");
  EXPECT_EQ(status, 0);
}

// Enough for a host with a low limit, and quick enough for an emulated one. See host.sh.
TEST(ManyMappings, TwoThousandScatteredPages) {
  const Mapping memory = Mapping::anonymous(4000 * kPage);
  fill(memory, 2);
  EXPECT_EQ(count_wrong(memory, 2), 0U);
}

TEST(ManyMappings, PunchingHoles) {
  const Mapping memory = Mapping::anonymous(2 * kManyPages * kPage);
  fill(memory);
  for (size_t page = 1; page < 2 * kManyPages; page += 2)
    checked(madvise(memory.data() + page * kPage, kPage, MADV_DONTNEED), "madvise");
  EXPECT_EQ(count_wrong(memory, 2), 0U);
  EXPECT_EQ(word(memory, 1), 0U);
  EXPECT_EQ(word(memory, 2 * kManyPages - 1), 0U);
}

TEST(StaleMappings, AnUnmappedPageIsGone) {
  const Mapping memory = Mapping::anonymous(3 * kPage);
  fill(memory);
  checked(munmap(memory.data() + kPage, kPage), "munmap");
  const std::optional<Fault> fault = store_to(memory.data() + kPage + 8);
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->signal, SIGSEGV);
  EXPECT_EQ(fault->address, memory.data() + kPage + 8);
}

// One system call frees the target's page tables and makes new ones.
TEST(StaleMappings, MovingOntoAMappingReplacesAllOfIt) {
  constexpr size_t kPages = 2048;
  const Mapping target = Mapping::anonymous(kPages * kPage);
  const Mapping source = Mapping::anonymous(target.size());
  fill(target);
  for (size_t page = 0; page < kPages; page += 256)
    word(source, page) = 7;
  ASSERT_EQ(mremap(source.data(), source.size(), source.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
                   target.data()),
            target.data());

  size_t wrong = 0;
  for (size_t page = 0; page < kPages; ++page)
    wrong += word(target, page) != (page % 256 == 0 ? 7 : 0);
  EXPECT_EQ(wrong, 0U);
}

// The module takes pages away from the engine in this way: from another process, while it runs.
TEST(StaleMappings, AnotherProcessLosesATruncatedPageAtOnce) {
  const UniqueFd file(checked(memfd_create("pages", 0), "memfd_create"));
  checked(ftruncate(file.get(), kPage), "ftruncate");
  const Mapping page(kPage, PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
  const Mapping flags(kPage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);

  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    signal(SIGBUS, [](int) { _exit(0); });
    for (bool truncated = false; !truncated;) {
      truncated = word(flags, 0) != 0;
      word(page, 0) = 1;
    }
    _exit(1);
  }
  while (word(page, 0) == 0)
    std::this_thread::yield();
  checked(ftruncate(file.get(), 0), "ftruncate");
  word(flags, 0) = 1;
  int status = -1;
  checked(waitpid(child, &status, 0), "waitpid");
  EXPECT_EQ(status, 0);
}

TEST(Faults, SigbusHasTheAddress) {
  const UniqueFd file(checked(memfd_create("pages", 0), "memfd_create"));
  checked(ftruncate(file.get(), kPage), "ftruncate");
  const Mapping memory(2 * kPage, PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
  EXPECT_FALSE(store_to(memory.data()));
  const std::optional<Fault> fault = store_to(memory.data() + kPage + 123);
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->signal, SIGBUS);
  EXPECT_EQ(fault->address, memory.data() + kPage + 123);
}

TEST(Faults, ASystemCallCannotReadAProtectedPage) {
  const UniqueFd file(checked(memfd_create("copy", 0), "memfd_create"));
  const Mapping memory = Mapping::anonymous(kPage);
  fill(memory);
  checked(mprotect(memory.data(), kPage, PROT_NONE), "mprotect");
  EXPECT_EQ(write(file.get(), memory.data(), 8), -1);
  EXPECT_EQ(errno, EFAULT);
}

size_t count_resident(const Mapping& memory) {
  std::vector<unsigned char> resident(memory.size() / kPage);
  checked(mincore(memory.data(), memory.size(), resident.data()), "mincore");
  return std::ranges::count_if(resident, [](auto page) { return page & 1; });
}

TEST(Faults, ScatteredTouchesBringNoOtherPages) {
  const Mapping memory = Mapping::anonymous(1024 * kPage);
  fill(memory, 16);
  EXPECT_EQ(count_resident(memory), 1024U / 16);
}

TEST(Faults, StridesAfterARunBringFewOtherPages) {
  constexpr size_t kPages = 32'768;
  constexpr size_t kRun = 255;  // ends where a window of pages that are filled ahead does
  for (const size_t stride : {3, 43, 128, 129}) {
    const Mapping memory = Mapping::anonymous(kPages * kPage);
    for (size_t page = 0; page < kPages; page += page < kRun ? 1 : stride)
      word(memory, page) = 1;
    EXPECT_LT(count_resident(memory), kPages / stride + 2048) << stride;
  }
}

TEST(Faults, PagesCopiedAheadHoldTheFilesBytesAndEndWithIt) {
  constexpr size_t kPages = 100;
  constexpr size_t kWritten = 90;  // far enough for the window to cross the file's end
  const UniqueFd file(checked(memfd_create("pages", 0), "memfd_create"));
  checked(ftruncate(file.get(), kPages * kPage), "ftruncate");
  const Mapping shared(kPages * kPage, PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
  fill(shared);

  const Mapping copy(2 * kPages * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE, file.get());
  for (size_t page = 0; page < kWritten; ++page)
    word(copy, page) = 0;
  for (size_t page = 0; page < kPages; ++page)
    EXPECT_EQ(word(copy, page), page < kWritten ? 0 : page + 1) << page;
  EXPECT_EQ(count_wrong(shared), 0U);
  const std::optional<Fault> fault = store_to(copy.data() + kPages * kPage);
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->signal, SIGBUS);
}

// The expected values are those of set_mempolicy(2), get_mempolicy(2) and mbind(2).
TEST(MemoryPolicy, OnlyNodeZeroExists) {
  constexpr unsigned long kMaskBits = 65;
  int mode = -1;
  unsigned long nodes = 2;
  EXPECT_EQ(syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, kMaskBits), -1);
  EXPECT_EQ(errno, EINVAL);
  ASSERT_EQ(syscall(SYS_get_mempolicy, &mode, &nodes, kMaskBits, 0L, 0L), 0);
  EXPECT_EQ(mode, MPOL_DEFAULT);
  EXPECT_EQ(nodes, 0);
  ASSERT_EQ(syscall(SYS_get_mempolicy, nullptr, &nodes, kMaskBits, 0L, long{MPOL_F_MEMS_ALLOWED}),
            0);
  EXPECT_EQ(nodes, 1);

  void* page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_EQ(syscall(SYS_mbind, page, 1L, long{MPOL_BIND}, &nodes, kMaskBits, 0), 0);
  munmap(page, 1);
  EXPECT_EQ(syscall(SYS_mbind, page, 1L, long{MPOL_BIND}, &nodes, kMaskBits, 0), -1);
  EXPECT_EQ(errno, EFAULT);

  ASSERT_EQ(syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, kMaskBits), 0);
  std::thread([&] { syscall(SYS_get_mempolicy, &mode, &nodes, kMaskBits, 0L, 0L); }).join();
  EXPECT_EQ(mode, MPOL_BIND);
  EXPECT_EQ(nodes, 1);
  EXPECT_EQ(syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0L), 0);
}

TEST(MemoryPolicy, RefusesWhatLinuxRefuses) {
  const auto error_of = [](long result) { return result == 0 ? 0 : errno; };
  const auto set = [&](int mode, std::array<unsigned long, 2> nodes) {
    return error_of(syscall(SYS_set_mempolicy, mode, nodes.data(), 129L));
  };
  const auto ask_for_next_node = [&] {
    return error_of(syscall(SYS_get_mempolicy, nullptr, nullptr, 0L, 0L, long{MPOL_F_NODE}));
  };
  EXPECT_EQ(set(MPOL_PREFERRED, {0, 1}), EINVAL);
  EXPECT_EQ(set(MPOL_LOCAL | MPOL_F_STATIC_NODES, {}), EINVAL);
  EXPECT_EQ(set(MPOL_PREFERRED | MPOL_F_STATIC_NODES, {}), EINVAL);
  EXPECT_EQ(set(MPOL_INTERLEAVE | MPOL_F_NUMA_BALANCING, {1}), EINVAL);
  EXPECT_EQ(set(MPOL_BIND | MPOL_F_RELATIVE_NODES, {2}), 0);
  EXPECT_EQ(ask_for_next_node(), EINVAL);
  EXPECT_EQ(set(MPOL_INTERLEAVE, {1}), 0);
  EXPECT_EQ(ask_for_next_node(), 0);
  EXPECT_EQ(set(MPOL_DEFAULT, {}), 0);

  const unsigned long no_nodes = 0;
  EXPECT_EQ(error_of(syscall(SYS_set_mempolicy, MPOL_DEFAULT, &no_nodes, 0L)), EINVAL);
}

// A program that truncates a pointer to 32 bits must fail here as it does on x86-64.
TEST(Addresses, MappingsLieAboveFourGibibytes) {
  EXPECT_GT(reinterpret_cast<uintptr_t>(Mapping::anonymous(kPage).data()), UINT32_MAX);
}

}  // namespace
}  // namespace kfdkit
