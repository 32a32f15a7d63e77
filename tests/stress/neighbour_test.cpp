// SPDX-License-Identifier: MIT
//
// One user tries each way to exhaust or to stall the driver. Meanwhile another user's HIP program
// has to go on with right results, and a second one has to start. No cgroup limits either user.
#include <fcntl.h>
#include <grp.h>
#include <linux/kfd_ioctl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <thread>

#include "common/system_error.h"
#include "tests/kfdtest/support/svm.h"
#include "tests/stress/greed.h"
#include "tests/stress/machine.h"

namespace kfdkit::test {
namespace {

constexpr uid_t kHostile = 2000, kVictim = 2001;

void become(uid_t user) {
  checked(setgroups(0, nullptr), "setgroups");
  checked(setresgid(user, user, user), "setresgid");
  checked(setresuid(user, user, user), "setresuid");
  // A change of user resets both of these.
  checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
  checked(prctl(PR_SET_DUMPABLE, 1), "prctl");
}

// The victim's HIP program, which $HIP_PROGRAM names. See tests/workloads/on_request.hip.
class HipProgram {
 public:
  HipProgram() {
    // The victim may not be allowed to look into the build folder.
    const char* path = std::getenv("HIP_PROGRAM");
    const UniqueFd program(checked(open(path ? path : "", O_PATH | O_CLOEXEC), "$HIP_PROGRAM"));
    int ends[2];
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
    socket_ = UniqueFd(ends[0]);
    const UniqueFd other(ends[1]);
    pid_ = checked(fork(), "fork");
    if (pid_ != 0)
      return;
    become(kVictim);
    dup2(other.get(), STDIN_FILENO);
    dup2(other.get(), STDOUT_FILENO);
    char name[] = "on_request";
    fexecve(program.get(), std::array<char*, 2>{name}.data(), environ);
    _exit(EXIT_FAILURE);
  }
  HipProgram(const HipProgram&) = delete;
  ~HipProgram() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  bool does_a_job() const {
    pollfd answer = {.fd = socket_.get(), .events = POLLIN, .revents = 0};
    char byte = 0;
    return send(socket_.get(), &byte, 1, MSG_NOSIGNAL) == 1 &&
           poll(&answer, 1, (10 * kPatience).count()) == 1 && read(socket_.get(), &byte, 1) == 1;
  }

 private:
  UniqueFd socket_;
  pid_t pid_ = 0;
};

// One of the hostile user's processes calls hold() or repeat() when it has set itself up. Both
// report to the process that started it, and neither returns.
class Siege {
 public:
  explicit Siege(const Channel& leader) : leader_(leader) {}

  // Sleeps while keeping its resources. `gain` says how much it got; withstand() returns the sum.
  [[noreturn]] void hold(size_t gain = 1) const {
    leader_.send(gain);
    for (;;)
      pause();
  }
  [[noreturn]] void repeat(const std::function<void()>& step) const {
    step();
    leader_.send<size_t>(1);
    for (;;)
      step();
  }

 private:
  const Channel& leader_;
};

class HostileNeighbour : public testing::Test {
 protected:
  using Attack = std::function<void(const Siege&)>;

  void SetUp() override {
    if (!in_guest())
      GTEST_SKIP() << "this needs a guest of `kfdctl run`, and $KFDCTL";
    if (running_)
      return;
    for (const fs::path& node : fs::directory_iterator("/dev/dri"))
      fs::permissions(node, fs::perms{0666});
    fs::permissions("/dev/kfd", fs::perms{0666});
    // userfaultfd stands in for a FUSE file system of the user's own, which can stall a page fault
    // inside the kernel in the same way.
    write_text("/proc/sys/vm/unprivileged_userfaultfd", "1");
    ASSERT_TRUE(running_.emplace().does_a_job());
  }
  static void TearDownTestSuite() { running_.reset(); }

  static const Gpu& gpu() { return open_gpus().front(); }

  // Starts that many hostile processes, one after another, and checks that the victim's programs
  // still work. Returns the sum of what the processes passed to hold().
  static size_t withstand(size_t processes, const Attack& attack) {
    const uint64_t kills = oom_kills();
    Child leader([&](const Channel& parent) { lead(processes, attack, parent); });
    const auto gains = leader.channel().receive<size_t>();
    for (int job = 0; job < 3; ++job)
      EXPECT_TRUE(running_->does_a_job());
    EXPECT_TRUE(HipProgram().does_a_job());
    EXPECT_EQ(oom_kills(), kills);

    // No hostile process may be stuck in the driver, so after the kill only the victim's program is
    // left.
    EXPECT_EQ(leader.kill(), SIGKILL);
    EXPECT_TRUE(eventually([] {
      return std::distance(fs::directory_iterator("/sys/class/kfd/kfd/proc"), {}) == 1 &&
             engine_processes().size() <= 1 + gpu_devices().size();
    }));
    return gains;
  }

  // Takes the largest buffers that `allocate` gives, down to one page.
  static size_t take_all(std::deque<Buffer>& kept, const std::function<Buffer(size_t)>& allocate) {
    size_t total = 0;
    for (size_t size = size_t{1} << 36; size >= kPage; size /= 2)
      total += size * until_refused([&] { kept.push_back(allocate(size)); });
    return total;
  }

 private:
  static void lead(size_t processes, const Attack& attack, const Channel& parent) {
    become(kHostile);
    alarm(0);
    std::deque<Child> gang;
    size_t gains = 0;
    while (gang.size() < processes) {
      const Child& member = gang.emplace_back([&](const Channel& leader) {
        alarm(0);
        try {
          attack(Siege(leader));
        } catch (const KfdError&) {
          Siege(leader).hold(0);
        }
      });
      gains += member.channel().receive<size_t>();
    }
    parent.send(gains);
    parent.receive();
  }

  static inline std::optional<HipProgram> running_;
};

TEST_F(HostileNeighbour, ReservesAllMemory) {
  const size_t bytes = withstand(16, [](const Siege& siege) {
    std::deque<Buffer> kept;
    size_t total = 0;
    for (const Gpu& gpu : open_gpus())
      total += take_all(kept, [&](size_t size) { return Buffer::vram(gpu, size); });
    siege.hold(total + take_all(kept, Buffer::pinned) + take_all(kept, Buffer::host));
  });
  EXPECT_GT(bytes, ram_bytes());
}

TEST_F(HostileNeighbour, FillsRamWithPagesAndThenWithObjects) {
  const size_t bytes = withstand(16, [](const Siege& siege) {
    const Buffer vram = Buffer::vram(gpu(), ram_bytes());
    const size_t touched = touch_until_refused(vram);
    std::deque<Buffer> objects;
    until_refused([&] { objects.push_back(Buffer::vram(gpu(), kPage)); });
    siege.hold(touched);
  });
  EXPECT_GT(bytes, ram_bytes() / 2);
}

// The processes that allocated these buffers have exited, so the OOM killer could not attribute
// their memory to anyone.
TEST_F(HostileNeighbour, FillsRamWithTheBuffersOfProcessesThatHaveExited) {
  const size_t bytes = withstand(1, [](const Siege& siege) {
    size_t total = 0;
    std::vector<UniqueFd> kept;
    for (size_t touched = 1; touched != 0; total += touched) {
      Child maker([](const Channel& parent) {
        until_refused([&] {
          const Buffer vram = Buffer::vram(gpu(), ram_bytes() / 80 / kPage * kPage);
          const UniqueFd dma_buf = vram.export_dma_buf();
          parent.send(std::pair(dma_buf.get(), touch_until_refused(vram)));
          parent.receive();
        });
        parent.send(std::pair<int, size_t>(-1, 0));
      });
      int dmabuf = -1;
      std::tie(dmabuf, touched) = maker.channel().receive<std::pair<int, size_t>>();
      if (touched != 0)
        kept.push_back(copy_descriptor(maker, dmabuf));
    }
    siege.hold(total);
  });
  EXPECT_GT(bytes, ram_bytes() / 2);
}

TEST_F(HostileNeighbour, TakesAllQueues) {
  const size_t queues = withstand(20, [](const Siege& siege) {
    // With XNACK the save areas are not resident, so no limit on memory comes first.
    KFD_CHECK(hsaKmtSetXNACKMode(1));
    std::deque<SdmaQueue> sdma;
    std::deque<Pm4Queue> compute;
    until_refused([&] { sdma.emplace_back(gpu()); });
    until_refused([&] { compute.emplace_back(gpu()); });
    siege.hold(sdma.size() + compute.size());
  });
  EXPECT_GT(queues, 500);
}

TEST_F(HostileNeighbour, TakesAllEventsAndEventStreams) {
  const size_t taken = withstand(4, [](const Siege& siege) {
    std::deque<Event> events;
    std::deque<EventStream> streams;
    siege.hold(until_refused([&] { events.emplace_back(); }) +
               until_refused([&] { streams.emplace_back(gpu()); }));
  });
  EXPECT_GT(taken, 16'000);
}

TEST_F(HostileNeighbour, RunsEndlessKernelsAndStopsItself) {
  const auto spin = [](const Siege& siege) {
    const Spinner spinner;
    AqlQueue queue(gpu());
    spinner.start(queue, 1 << 30);
    const std::jthread stopper([] {
      std::this_thread::sleep_for(10 * kGlance);
      raise(SIGSTOP);
    });
    siege.hold(spinner.advances());
  };
  EXPECT_EQ(withstand(2, spin), 2);
}

TEST_F(HostileNeighbour, HoldsItsLockInTheDriverForEver) {
  const auto stall = [](const Siege& siege) {
    AqlQueue queue(gpu());
    const bool works = computes(queue);
    const OwnPages missing(kPage);
    const UniqueFd faults(checked(syscall(SYS_userfaultfd, 0), "userfaultfd"));
    uffdio_api api = {.api = UFFD_API, .features = 0, .ioctls = 0};
    uffdio_register range = {{missing.address(), kPage}, UFFDIO_REGISTER_MODE_MISSING, 0};
    checked(ioctl(faults.get(), UFFDIO_API, &api), "UFFDIO_API");
    checked(ioctl(faults.get(), UFFDIO_REGISTER, &range), "UFFDIO_REGISTER");

    const std::jthread caller([&] {
      kfd_ioctl_set_cu_mask_args mask = {0, 32, missing.address()};
      ioctl(UniqueFd(open("/dev/kfd", O_RDWR | O_CLOEXEC)).get(), AMDKFD_IOC_SET_CU_MASK, &mask);
    });
    uffd_msg message = {};
    siege.hold(works && read(faults.get(), &message, sizeof message) > 0);
  };
  EXPECT_EQ(withstand(4, stall), 4);
}

TEST_F(HostileNeighbour, NeverReadsWhatTheEngineTellsIt) {
  const auto clog = [](const Siege& siege) {
    int ends[2];
    checked(pipe(ends), "pipe");
    const std::vector<char> text(checked(fcntl(ends[1], F_GETPIPE_SZ), "F_GETPIPE_SZ"));
    checked(write(ends[1], text.data(), text.size()), "write");
    dup2(ends[1], STDERR_FILENO);
    SdmaQueue queue(gpu());
    queue.submit({0xff});
    siege.hold();
  };
  EXPECT_EQ(withstand(4, clog), 4);
}

TEST_F(HostileNeighbour, FaultsAndResetsItsGpuAgainAndAgain) {
  const auto fail = [](const Siege& siege) {
    dup2(UniqueFd(open("/dev/null", O_WRONLY | O_CLOEXEC)).get(), STDERR_FILENO);
    siege.repeat([] {
      in_child([] {
        const Event reset(HSA_EVENTTYPE_HW_EXCEPTION);
        const FaultWatcher faults;
        SdmaQueue first(gpu());
        first.submit({0xff});
        ASSERT_TRUE(reset.wait());
        SdmaQueue second(gpu());
        second.fence(kPage, 1);
        ASSERT_TRUE(faults.wait());
      });
    });
  };
  EXPECT_EQ(withstand(2, fail), 2);
}

TEST_F(HostileNeighbour, HasPagesTakenFromManyUserPointersAgainAndAgain) {
  const auto churn = [](const Siege& siege) {
    const OwnPages pages(4 * kPage);
    const UniqueFd kfd(checked(open("/dev/kfd", O_RDWR | O_CLOEXEC), "/dev/kfd"));
    kfd_ioctl_alloc_memory_of_gpu_args userptr = {};
    userptr.size = pages.size;
    userptr.flags = KFD_IOC_ALLOC_MEM_FLAGS_USERPTR;
    userptr.gpu_id =
        number_after("/sys/class/kfd/kfd/topology/nodes/" + std::to_string(gpu().node) + "/gpu_id");
    do
      userptr.mmap_offset = pages.address();
    while (ioctl(kfd.get(), AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &userptr) == 0);
    siege.repeat([&] {
      write_pattern(pages.dwords(), 1);
      pages.advise(MADV_DONTNEED);
    });
  };
  EXPECT_EQ(withstand(2, churn), 2);
}

// The victim's buffers have to push these pages out of VRAM. This needs a kernel that can migrate.
TEST_F(HostileNeighbour, FillsVramWithSharedPagesAndKeepsChangingItsAddressSpace) {
  const OwnPages evicted(kPage, MAP_SHARED | MAP_ANONYMOUS);
  const auto occupy = [&](const Siege& siege) {
    const Gpu& small = open_gpus().back();
    const OwnPages pages(small.vram_bytes()), other(kPage);
    pages.allow(small);
    std::memset(pages.data, 1, pages.size);
    pages.prefetch(small.node);
    if (small.own_vram_bytes() < pages.size / 2)
      siege.hold(0);
    const uint64_t paged_out = small.own_counter("page_out");
    siege.repeat([&] {
      for (int round = 0; round < 256; ++round) {
        other.dwords()[0] = 1;
        other.advise(MADV_DONTNEED);
      }
      store(evicted.dwords()[0], small.own_counter("page_out") - paged_out);
    });
  };
  EXPECT_EQ(withstand(1, occupy), 1);
  EXPECT_GT(evicted.dwords()[0], 0);
}

}  // namespace
}  // namespace kfdkit::test
