// SPDX-License-Identifier: MIT
//
// An engine worker, the process that runs one client's queues, must run where that client does: in
// its cgroups, on its CPUs and with its nice value. If it cannot, the client is told why. Either
// way the other clients lose nothing.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/kfd_ioctl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <set>

#include "common/system_error.h"
#include "tests/stress/machine.h"

namespace kfdkit::test {
namespace {

using testing::ElementsAre;

// Watches for the engine to refuse this process's queues. The process then gets a line on its
// standard error and a GPU reset event.
class Refusal {
 public:
  Refusal() { checked(dup2(file_.get(), STDERR_FILENO), "dup2"); }

  bool comes(milliseconds limit) const { return reset_.wait(limit); }
  void expect(const std::string& reason) const {
    ASSERT_TRUE(comes(kPatience));
    EXPECT_THAT(text_after("/proc/self/fd/2", "kfd-engined: pid "), testing::HasSubstr(reason));
  }

 private:
  const Event reset_{HSA_EVENTTYPE_HW_EXCEPTION};
  const UniqueFd file_{checked(memfd_create("stderr", 0), "memfd_create")};
};

// A cgroup v1 hierarchy with one cgroup. It uses the `devices` controller, which every guest kernel
// has.
class Version1Cgroup {
 public:
  Version1Cgroup() {
    fs::create_directory(root_);
    mount();
    fs::create_directory(root_ / "old");
  }
  Version1Cgroup(const Version1Cgroup&) = delete;
  ~Version1Cgroup() {
    EXPECT_TRUE(eventually([&] { return rmdir((root_ / "old").c_str()) == 0; }));
    umount(root_.c_str());
  }

  void enter() const { write_text(root_ / "old/cgroup.procs", "0"); }
  void mount() const { checked(::mount("none", root_.c_str(), "cgroup", 0, "devices"), "mount"); }
  void unmount() const { checked(umount(root_.c_str()), "umount"); }

 private:
  const fs::path root_ = "/dev/cgroup-v1";
};

// A queue whose creator has exited. The creator is a process that shares this one's address space,
// and enters a cgroup first. It makes the ioctl itself, because the thunk would take it for a
// forked child.
class OrphanedQueue {
 public:
  OrphanedQueue(const Gpu& gpu, const Cgroup& cgroup) : cgroup_(cgroup) {
    arguments_.gpu_id =
        number_after("/sys/class/kfd/kfd/topology/nodes/" + std::to_string(gpu.node) + "/gpu_id");
    arguments_.queue_type = KFD_IOC_QUEUE_TYPE_SDMA;
    arguments_.queue_percentage = 100;
    arguments_.ring_base_address = ring_.address();
    arguments_.ring_size = ring_.size();
    arguments_.read_pointer_address = pointers_.address();
    arguments_.write_pointer_address = pointers_.address(sizeof(uint64_t));

    std::vector<std::byte> stack(kMiB);
    int status = -1;
    waitpid(clone(make, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, this),
            &status, 0);
    EXPECT_EQ(status, 0);
  }
  OrphanedQueue(const OrphanedQueue&) = delete;
  ~OrphanedQueue() {
    kfd_ioctl_destroy_queue_args destroy = {arguments_.queue_id, 0};
    EXPECT_EQ(ioctl(kfd_.get(), AMDKFD_IOC_DESTROY_QUEUE, &destroy), 0);
  }

 private:
  static int make(void* argument) {
    auto* self = static_cast<OrphanedQueue*>(argument);
    self->cgroup_.enter();
    return ioctl(self->kfd_.get(), AMDKFD_IOC_CREATE_QUEUE, &self->arguments_) == 0 ? 0 : errno;
  }

  const Cgroup& cgroup_;
  const UniqueFd kfd_{checked(open("/dev/kfd", O_RDWR | O_CLOEXEC), "/dev/kfd")};
  const Buffer ring_ = Buffer::host(kPage), pointers_ = Buffer::host(kPage);
  kfd_ioctl_create_queue_args arguments_ = {};
};

class Placement : public MachineTest {
 protected:
  static std::vector<fs::path> workers() {
    std::vector<fs::path> found = engine_processes();
    // Only a worker filters its system calls.
    std::erase_if(found, [](const fs::path& process) {
      std::ifstream status(process / "status");
      for (std::string line; std::getline(status, line);) {
        if (line == "Seccomp:\t2")
          return false;
      }
      return true;
    });
    return found;
  }

  static std::multiset<std::string> cgroups_of_workers() {
    std::multiset<std::string> cgroups;
    for (const fs::path& worker : workers())
      cgroups.insert(text_after(worker / "cgroup", "0::"));
    return cgroups;
  }

  // The nice values of the worker's main thread and of the thread of its only queue.
  static std::vector<int> nice_values() {
    std::vector<int> values;
    for (const fs::path& thread : fs::directory_iterator(only_worker() / "task"))
      values.push_back(getpriority(PRIO_PROCESS, std::stoi(thread.filename())));
    return values;
  }

  static void stop_being_root(int nice, rlim_t nice_limit) {
    constexpr uid_t kNobody = 65534;
    const rlimit limit = {nice_limit, nice_limit};
    checked(setpriority(PRIO_PROCESS, 0, nice), "setpriority");
    checked(setrlimit(RLIMIT_NICE, &limit), "setrlimit");
    checked(seteuid(kNobody), "seteuid");
  }

  // `prefix` is a command that runs its arguments.
  static void restart_engine_in(const Cgroup& cgroup, const std::string& prefix = "") {
    ASSERT_TRUE(control_guest("stop-engine"));
    const std::string command = "echo 0 >" + (cgroup / "cgroup.procs").native() + " && exec " +
                                prefix + " \"$KFDCTL\" guest start-engine";
    ASSERT_EQ(std::system(command.c_str()), 0);
  }

  static void restart_engine() {
    ASSERT_TRUE(control_guest("stop-engine") && control_guest("start-engine"));
  }
};

TEST_F(Placement, AQueueStaysInTheCgroupOfAProcessThatMadeItAndExited) {
  const Cgroup cgroup;
  in_child([&] {
    ASSERT_TRUE(control_guest("pause-engine"));
    const OrphanedQueue queue(gpu(), cgroup);
    ASSERT_TRUE(control_guest("resume-engine"));
    ASSERT_TRUE(eventually([] { return !workers().empty(); }));
    EXPECT_THAT(cgroups_of_workers(), ElementsAre("/stress"));
  });
}

TEST_F(Placement, AQueueWhoseCgroupIsRemovedOrReplacedIsRefusedAndTheNextOneWorks) {
  for (const bool replaced : {false, true}) {
    in_child([&] {
      const Refusal refusal;
      std::optional<Cgroup> cgroup(std::in_place);
      ASSERT_TRUE(control_guest("pause-engine"));
      const OrphanedQueue queue(gpu(), *cgroup);
      cgroup.reset();
      if (replaced)
        cgroup.emplace();
      ASSERT_TRUE(control_guest("resume-engine"));
      refusal.expect(replaced ? "cgroup was replaced"
                              : "cannot join the cgroup /sys/fs/cgroup/stress: No such file");
      AqlQueue next(gpu());
      EXPECT_TRUE(computes(next));
    });
  }
}

TEST_F(Placement, TheNewQueuesOfAClientThatMovesRunInItsNewCgroup) {
  const Cgroup first("first"), second("second");
  in_child([&] {
    first.enter();
    std::optional<AqlQueue> earlier(gpu());
    ASSERT_TRUE(computes(*earlier));
    second.enter();
    AqlQueue later(gpu()), last(gpu());
    ASSERT_TRUE(computes(later) && computes(last) && computes(*earlier));
    ASSERT_THAT(cgroups_of_workers(), ElementsAre("/first", "/second"));
    earlier.reset();
    EXPECT_TRUE(
        eventually([&] { return number_after(first / "cgroup.events", "populated") == 0; }));
    EXPECT_TRUE(computes(later));
  });
}

TEST_F(Placement, AClientsCgroupNamespaceMakesNoDifference) {
  const Cgroup cgroup;
  Child client([&](const Channel& parent) {
    cgroup.enter();
    checked(unshare(CLONE_NEWCGROUP), "unshare");
    AqlQueue queue(gpu());
    parent.send<bool>(computes(queue));
    parent.receive();
  });
  ASSERT_TRUE(client.channel().receive<bool>());
  EXPECT_THAT(cgroups_of_workers(), ElementsAre("/stress"));
}

TEST_F(Placement, AnEngineInACgroupNamespaceRefusesAClientOutsideIt) {
  const Cgroup container("container");
  restart_engine_in(container, "unshare --cgroup");
  in_child([] {
    const Refusal refusal;
    const AqlQueue queue(gpu());
    refusal.expect("outside the engine's cgroup namespace");
  });
  in_child([&] {
    container.enter();
    AqlQueue queue(gpu());
    EXPECT_TRUE(computes(queue));
  });
  restart_engine();
}

TEST_F(Placement, AWorkerJoinsCgroupsOfVersion1OrRefusesItsClient) {
  const Version1Cgroup cgroup;
  in_child([&] {
    cgroup.enter();
    AqlQueue queue(gpu());
    ASSERT_TRUE(computes(queue));
    EXPECT_THAT(text_after(only_worker() / "cgroup"), testing::EndsWith(":devices:/old"));
  });
  in_child([&] {
    const Refusal refusal;
    cgroup.enter();
    cgroup.unmount();
    const AqlQueue queue(gpu());
    refusal.expect("no mount of cgroup with devices");
    cgroup.mount();
  });
}

TEST_F(Placement, AClientWhoseCgroupHasNoTaskLeftIsToldSo) {
  const Cgroup cgroup("stress", "+pids");
  write_text(cgroup / "pids.max", "1");
  in_child([&] {
    const Refusal refusal;
    cgroup.enter();
    const AqlQueue queue(gpu());
    refusal.expect("pids.max");
  });
  expect_a_new_client_to_work();
}

TEST_F(Placement, AQueueThatGetsNoHelperThreadsWorksAlone) {
  constexpr size_t kSize = 8 * kMiB;
  const Cgroup cgroup("stress", "+pids");
  write_text(cgroup / "pids.max", "4");  // The client, the worker, and its two queues.
  in_child([&] {
    cgroup.enter();
    const Buffer source = Buffer::host(kSize), target = Buffer::host(kSize);
    AqlQueue queue(gpu());
    SdmaQueue copier(gpu());
    ASSERT_TRUE(copier.finish());
    queue.fill(source.data(), 5, kSize);
    ASSERT_TRUE(queue.finish());
    copier.copy(target.data(), source.data(), kSize);
    ASSERT_TRUE(copier.finish());
    EXPECT_TRUE(all_equal(target.as(), 5));
  });
}

TEST_F(Placement, AFrozenCgroupHoldsUpOnlyItsOwnWork) {
  const Cgroup cgroup;
  ASSERT_TRUE(control_guest("pause-engine"));
  Child client([&](const Channel& parent) {
    cgroup.enter();
    AqlQueue queue(gpu());
    parent.send();
    EXPECT_TRUE(computes(queue));
  });
  client.channel().receive();
  write_text(cgroup / "cgroup.freeze", "1");
  ASSERT_TRUE(control_guest("resume-engine"));
  expect_a_new_client_to_work();
  write_text(cgroup / "cgroup.freeze", "0");
  client.join();
}

TEST_F(Placement, ClientsWaitWhileTheEngineCannotForkAndThenCostItNoTask) {
  const Cgroup service("service", "+pids +memory");
  restart_engine_in(service);
  const uint64_t tasks = number_after(service / "pids.current");
  write_text(service / "pids.max", std::to_string(tasks));
  in_child([&] {
    const Refusal refusal;
    std::deque<AqlQueue> queues;
    while (queues.size() < 8)
      queues.emplace_back(gpu());
    ASSERT_TRUE(eventually([&] { return number_after(service / "pids.events", "max") > 1; }));
    ASSERT_FALSE(refusal.comes(kGlance));
    write_text(service / "pids.max", std::to_string(tasks + 1));
    for (AqlQueue& queue : queues)
      ASSERT_TRUE(computes(queue));
    EXPECT_EQ(number_after(service / "pids.current"), tasks);
  });
  restart_engine();
}

TEST_F(Placement, AWorkerCostsTheEnginesCgroupLittleMemory) {
  constexpr size_t kClients = 8, kQueuesEach = 8;
  const Cgroup service("service"), jobs("jobs");
  restart_engine_in(service);
  // Files that the engine has read can be reclaimed.
  const auto held = [&] {
    return number_after(service / "memory.stat", "anon ") +
           number_after(service / "memory.stat", "kernel ");
  };
  expect_a_new_client_to_work();
  const uint64_t before = held();
  const auto work = [&](const Channel& parent) {
    jobs.enter();
    std::deque<AqlQueue> queues;
    while (queues.size() < kQueuesEach)
      EXPECT_TRUE(computes(queues.emplace_back(gpu())));
    parent.send();
    parent.receive();
  };
  std::deque<Child> clients;
  while (clients.size() < kClients)
    clients.emplace_back(work).channel().receive();
  const uint64_t each = (std::max(held(), before) - before) / kClients;
  std::printf("Each worker costs the engine's cgroup %lu KiB.\n", each >> 10);
  EXPECT_LT(each, kMiB / 2);
  for (Child& client : clients) {
    client.channel().send();
    client.join();
  }
  restart_engine();
}

TEST_F(Placement, AUserWithTooManyWorkersIsRefusedAndOthersAreNot) {
  const fs::path limit = "/sys/module/kfdkit_amdgpu/parameters/workers_per_user";
  const std::string usual = text_after(limit);
  EXPECT_EQ(usual, "1024");
  write_text(limit, "2");
  const auto make_queue = [](const Channel& parent) {
    const Buffer ring = Buffer::host(kPage);
    HsaQueueResource queue = {};
    const HSAKMT_STATUS status =
        hsaKmtCreateQueue(gpu().node, HSA_QUEUE_COMPUTE, 100, HSA_QUEUE_PRIORITY_NORMAL,
                          ring.data(), kPage, nullptr, &queue);
    parent.send(status == HSAKMT_STATUS_SUCCESS ? 0 : errno);
    parent.receive();
  };
  std::deque<Child> clients;
  const auto add_client_of_other_user = [&] {
    checked(setresuid(1234, -1, -1), "setresuid");
    const Child& client = clients.emplace_back(make_queue);
    checked(setresuid(0, -1, -1), "setresuid");
    return client.channel().receive<int>();
  };
  EXPECT_EQ(add_client_of_other_user(), 0);
  EXPECT_EQ(add_client_of_other_user(), 0);
  EXPECT_EQ(add_client_of_other_user(), ENOMEM);
  EXPECT_EQ(std::system("dmesg | grep -q 'user 1234 has 2 workers.*workers_per_user'"), 0);
  expect_a_new_client_to_work();
  clients.pop_front();
  EXPECT_TRUE(eventually([&] {
    clients.pop_back();
    return add_client_of_other_user() == 0;
  }));
  write_text(limit, usual);
}

TEST_F(Placement, AWorkerRunsOnItsClientsCpus) {
  if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
    GTEST_SKIP() << "this needs two CPUs";
  in_child([] {
    cpu_set_t cpus = {};
    CPU_SET(1, &cpus);
    checked(sched_setaffinity(0, sizeof cpus, &cpus), "sched_setaffinity");
    AqlQueue queue(gpu());
    ASSERT_TRUE(computes(queue));
    for (const fs::path& thread : fs::directory_iterator(only_worker() / "task"))
      EXPECT_EQ(text_after(thread / "status", "Cpus_allowed_list:\t"), "1");
  });
}

TEST_F(Placement, APriorityRaisesAQueueOnlyAsFarAsItsClientCouldRaiseItself) {
  struct Case {
    int nice;
    rlim_t limit;  // Allows the nice values from 20 - limit on.
    int highest, lowest;
  };
  // In a guest with one CPU the engine is started with --boost, which changes its nice values.
  if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
    GTEST_SKIP() << "this needs two CPUs";
  for (const Case& client :
       {Case{19, 0, 19, 19}, {0, 0, 0, 7}, {10, 12, 8, 17}, {10, 40, 6, 17}, {-15, 0, -15, -8}}) {
    in_child([&] {
      stop_being_root(client.nice, client.limit);
      AqlQueue queue(gpu());
      for (const auto& [priority, nice] : {std::pair(HSA_QUEUE_PRIORITY_MAXIMUM, client.highest),
                                           {HSA_QUEUE_PRIORITY_MINIMUM, client.lowest},
                                           {HSA_QUEUE_PRIORITY_NORMAL, client.nice}}) {
        queue.update(100, priority);
        queue.dispatch("empty", 1);
        ASSERT_TRUE(queue.finish());
        EXPECT_THAT(nice_values(), ElementsAre(client.nice, nice)) << "priority " << priority;
      }
    });
  }
}

}  // namespace
}  // namespace kfdkit::test
