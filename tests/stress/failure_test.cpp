// SPDX-License-Identifier: MIT
//
// The engine dies or stops, memory runs out, and a GPU goes away, each while clients are at work.
#include <csignal>
#include <thread>

#include "tests/stress/client.h"
#include "tests/stress/machine.h"

namespace kfdkit::test {
namespace {

class Failure : public MachineTest {
 protected:
  // A client that runs an endless kernel until its GPU is reset. When the parent tells it to, it
  // checks that a new queue on that GPU works.
  static void outlive_a_reset(const Channel& parent) {
    const Event reset(HSA_EVENTTYPE_HW_EXCEPTION);
    const Spinner spinner;
    AqlQueue busy(gpu());
    spinner.start(busy, 1024);
    parent.send(spinner.advances());
    ASSERT_TRUE(reset.wait());
    EXPECT_EQ(+reset->EventData.EventData.HwException.NodeId, gpu().node);
    parent.receive();
    AqlQueue fresh(gpu());
    EXPECT_TRUE(computes(fresh));
  }

  // A client whose kernel touches more VRAM than there is RAM to back it. It tells the parent
  // whether it got a GPU fault.
  static void overreach(size_t size, const Channel& parent) {
    const Buffer vram = Buffer::vram(gpu(), size);
    const FaultWatcher faults;
    AqlQueue queue(gpu());
    queue.dispatch("touch", size / kPage, {vram.data()});
    parent.send(faults.wait(4 * kPatience).has_value());
    parent.receive();
  }
};

TEST_F(Failure, AKilledEngineResetsItsClientsAndItsSuccessorServesThem) {
  std::deque<Child> clients;
  while (clients.size() < 4)
    ASSERT_TRUE(clients.emplace_back(outlive_a_reset).channel().receive<bool>());
  ASSERT_TRUE(control_guest("kill-engine") && control_guest("start-engine"));
  for (Child& client : clients) {
    client.channel().send();
    client.join();
  }
}

TEST_F(Failure, ARuntimeWithoutResetEventsHearsOfAHang) {
  constexpr uint32_t kGpuHang = 3;
  in_child([&] {
    const FaultWatcher faults;
    AqlQueue queue(gpu());
    ASSERT_TRUE(computes(queue));
    kill(std::stoi(only_worker().filename()), SIGKILL);
    EXPECT_EQ(+faults.wait().value().Failure.ErrorType, kGpuHang);
  });
}

TEST_F(Failure, AKilledWorkerResetsOnlyItsOwnClient) {
  Child victim(outlive_a_reset);
  ASSERT_TRUE(victim.channel().receive<bool>());
  const pid_t worker = std::stoi(only_worker().filename());
  Crowd others(2);
  ASSERT_TRUE(others.advances());
  kill(worker, SIGKILL);
  victim.channel().send();
  victim.join();
  EXPECT_TRUE(others.advances());
  others.finish();
}

TEST_F(Failure, WorkGoesOnAfterTheEngineWasStopped) {
  Crowd crowd(4);
  for (int round = 0; round < 3; ++round) {
    ASSERT_TRUE(crowd.advances());
    ASSERT_TRUE(control_guest("pause-engine") && control_guest("resume-engine"));
  }
  EXPECT_TRUE(crowd.advances());
  crowd.finish();
}

TEST_F(Failure, EveryWaitForAStoppedEngineEndsOrCanBeKilled) {
  const auto ask_for_waves = [](AqlQueue& queue) {
    queue.suspend();
    HsaQueueInfo info = {};
    EXPECT_NE(hsaKmtGetQueueInfo(queue.id(), &info), HSAKMT_STATUS_SUCCESS);
  };
  const auto wait_for_work = [](AqlQueue& queue) { EXPECT_TRUE(computes(queue)); };
  std::deque<Child> clients;
  for (const auto wait : {+ask_for_waves, +wait_for_work, +ask_for_waves}) {
    const auto body = [wait](const Channel& parent) {
      AqlQueue queue(gpu());
      parent.send<bool>(computes(queue));
      parent.receive();
      wait(queue);
    };
    ASSERT_TRUE(clients.emplace_back(body).channel().receive<bool>());
  }
  ASSERT_TRUE(control_guest("pause-engine"));
  for (const Child& client : clients)
    client.channel().send();
  std::this_thread::sleep_for(10 * kGlance);
  EXPECT_EQ(clients[0].kill(), SIGKILL);
  EXPECT_EQ(clients[1].kill(), SIGKILL);
  clients[2].join();
  ASSERT_TRUE(control_guest("resume-engine"));
}

// The cgroup's OOM killer may end the client or its worker before the driver refuses a page.
TEST_F(Failure, AClientThatPassesItsCgroupsLimitHarmsOnlyItself) {
  const Cgroup cgroup;
  write_text(cgroup / "memory.max", "64M");
  Crowd others(2);
  Child greedy([&](const Channel& parent) {
    cgroup.enter();
    overreach(256 * kMiB, parent);
  });
  try {
    EXPECT_TRUE(greedy.channel().receive<bool>());
  } catch (const std::runtime_error&) {
    EXPECT_EQ(greedy.kill(), SIGKILL);
  }
  EXPECT_GT(number_after(cgroup / "memory.events", "max "), 0);
  EXPECT_TRUE(others.advances());
  others.finish();
}

TEST_F(Failure, AClientThatWantsAllRamGetsAFaultAndNobodyIsKilled) {
  const uint64_t kills = oom_kills();
  const size_t ram = ram_bytes();
  Child greedy([&](const Channel& parent) { overreach(ram / kMiB * kMiB, parent); });
  EXPECT_TRUE(greedy.channel().receive<bool>());
  expect_a_new_client_to_work();
  EXPECT_EQ(oom_kills(), kills);
}

TEST_F(Failure, AClientFinishesOnAGpuThatWasTornOutAndGetsNoNewMemory) {
  const fs::path device = fs::canonical(gpu_devices().back());
  Child client([&](const Channel& parent) {
    std::deque<AqlQueue> queues;
    std::vector<Buffer> vram;
    for (const Gpu& gpu : open_gpus()) {
      queues.emplace_back(gpu);
      vram.push_back(Buffer::vram(gpu, kMiB));
    }
    parent.send();
    for (uint32_t round = 1, last = 10; round < last; ++round) {
      last += fs::exists(device);
      for (size_t index = 0; index < queues.size(); ++index) {
        queues[index].fill(vram[index].data(), round, kMiB);
        ASSERT_TRUE(queues[index].finish() && all_equal(vram[index].as(), round));
      }
    }
    const auto allocate_on_each = [] {
      for (const Gpu& gpu : open_gpus())
        Buffer::vram(gpu, kMiB);
    };
    EXPECT_THROW(allocate_on_each(), KfdError);
  });
  client.channel().receive();
  write_text(device / "remove", "1");
  expect_a_new_client_to_work();
  client.join();

  const std::string card = device.filename() < gpu_devices().front().filename() ? "0" : "1";
  const fs::path bay = "/sys/kernel/config/kfdkit/" + card + "/gpu";
  const std::string profile = text_after(bay);
  write_text(bay, "none");
  write_text(bay, profile);
}

}  // namespace
}  // namespace kfdkit::test
