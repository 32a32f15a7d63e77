// SPDX-License-Identifier: MIT
// Usage: erring_client ERROR
//
// Prints "ready" once its worker runs, waits for a line or the end of its input, and provokes the
// error. When the error is reported, it prints how, and exits at once, as a runtime would abort.
#include <sys/socket.h>

#include <cstring>
#include <iostream>
#include <map>

#include "common/system_error.h"
#include "tests/kfdtest/support/aql_queue.h"
#include "tests/kfdtest/support/svm.h"

namespace kfdkit::test {
namespace {

constexpr uint64_t kUnmapped = 0x12345000;
constexpr size_t kMoreThanTheGuestHas = 1024 * kMiB;

std::string await_fault(AqlQueue& queue, Address first, size_t bytes) {
  const FaultWatcher faults;
  queue.dispatch("touch", bytes / kPage, {first});
  const HsaAccessAttributeFailure failure = faults.wait(4 * kPatience).value().Failure;
  if (failure.NotPresent)
    return "not present";
  return failure.ReadOnly || failure.NoExecute || failure.ErrorType ? "another cause" : "no cause";
}

std::string fault(AqlQueue& queue) { return await_fault(queue, kUnmapped, kPage); }

std::string await_inactive(const AqlQueue& queue) {
  // Polls in user space, so that it makes no call to the driver before it exits.
  while (queue.inactive_signal().value() == 0) {
  }
  return "inactive";
}

std::string trap(AqlQueue& queue) {
  queue.dispatch("abort_trap", 1);
  return await_inactive(queue);
}

std::string bad_packet(AqlQueue& queue) {
  queue.submit(AqlQueue::Packet{0x7f});
  return await_inactive(queue);
}

std::string fill_vram(AqlQueue& queue) {
  const Buffer vram = Buffer::vram(open_gpus().at(0), kMoreThanTheGuestHas);
  return await_fault(queue, vram.data(), vram.size());
}

std::string fill_vram_from_cpu(AqlQueue&) {
  const Buffer vram = Buffer::vram(open_gpus().at(0), kMoreThanTheGuestHas);
  for (size_t at = 0; at < vram.size(); at += kPage)
    vram.as<char>()[at] = 1;
  return "survived";
}

// More than the test's cgroup allows, but within RAM, or the driver would refuse to register it.
std::string fill_own_pages(AqlQueue& queue) {
  const OwnPages pages(256 * kMiB, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
  pages.allow(open_gpus().at(0));
  return await_fault(queue, pages.address(), pages.size);
}

// Makes standard error a socket, whose reader can tell which process wrote each message.
std::string name_the_writer(AqlQueue& queue) {
  std::array<int, 2> ends = {};
  const int on = 1;
  checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  checked(setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof on), "setsockopt");
  checked(dup2(ends[1], STDERR_FILENO), "dup2");
  fault(queue);

  char byte = 0;
  iovec data = {&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control = {};
  msghdr message = {nullptr, 0, &data, 1, control.data(), control.size(), 0};
  checked(recvmsg(ends[0], &message, MSG_DONTWAIT), "recvmsg");
  ucred writer = {};
  std::memcpy(&writer, control.data() + CMSG_LEN(0), sizeof writer);
  return "user " + std::to_string(writer.uid);
}

}  // namespace
}  // namespace kfdkit::test

int main(int argc, char** argv) try {
  using namespace kfdkit::test;

  const std::map<std::string, std::string (*)(AqlQueue&)> errors{
      {"none", [](AqlQueue&) { return std::string("fine"); }},
      {"fault", fault},
      {"trap", trap},
      {"packet", bad_packet},
      {"vram", fill_vram},
      {"vram-from-cpu", fill_vram_from_cpu},
      {"own-pages", fill_own_pages},
      {"writer", name_the_writer},
  };
  const auto provoke = errors.at(argc == 2 ? argv[1] : "");

  AqlQueue queue(open_gpus().at(0));
  queue.dispatch("empty", 1);
  if (!queue.finish())
    throw std::runtime_error("the queue does not run");
  std::cout << "ready\n" << std::flush;
  std::cin.ignore();
  std::cout << provoke(queue) << '\n' << std::flush;
  _exit(0);
} catch (const std::exception& error) {
  std::cout << "erring_client: " << error.what() << '\n';
  return 1;
}
