// SPDX-License-Identifier: MIT
#include "tests/kfdtest/fixture.h"

#include <kfdkit/vgpu_engine.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "common/system_error.h"

namespace kfdkit::test {
namespace {

constexpr int kExitSkipped = 77;
constexpr unsigned kChildSeconds = 300;

[[noreturn]] void be_child(const std::function<void(const Channel&)>& body, const Channel& parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(kChildSeconds);
  try {
    open_gpus();
    body(parent);
  } catch (const std::exception& error) {
    ADD_FAILURE() << "the child process threw: " << error.what();
  }
  std::fflush(nullptr);
  if (testing::Test::HasFailure())
    _exit(EXIT_FAILURE);
  _exit(testing::Test::IsSkipped() ? kExitSkipped : EXIT_SUCCESS);
}

uint32_t pattern(size_t index, uint32_t seed) { return (index + 1) * 0x9e3779b1 ^ seed; }

template <class Expected>
testing::AssertionResult compare(std::span<const uint32_t> dwords, Expected expected) {
  const uint32_t* data = dwords.data();
  for (size_t index = 0, size = dwords.size(); index < size; ++index) {
    if (data[index] != expected(index))
      return testing::AssertionFailure()
             << "dword " << index << " is " << data[index] << ", not " << expected(index);
  }
  return testing::AssertionSuccess();
}

}  // namespace

void KernelTest::SetUp() {
  if (gpus().empty())
    GTEST_SKIP() << "there is no GPU; `kfdctl run` provides one";
  if (!Code::exists_for(gpu()))
    GTEST_SKIP() << "the suite has no kernels for " << gpu().target();
}

void GpuTest::SetUp() {
  KernelTest::SetUp();
  if (!IsSkipped() && !gpu().has_wide_doorbells())
    GTEST_SKIP() << "the suite does not know the packets of " << gpu().target();
}

bool KernelTest::is_virtual() { return access(VGPU_ENGINE_DEVICE, F_OK) == 0; }

void Channel::send_bytes(const void* data, size_t size) const {
  checked(::send(socket_.get(), data, size, MSG_NOSIGNAL), "send");
}

void Channel::receive_bytes(void* data, size_t size) const {
  if (checked(recv(socket_.get(), data, size, 0), "recv") != static_cast<ssize_t>(size))
    throw std::runtime_error("the other process ended");
}

Child::Child(const std::function<void(const Channel&)>& body) {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), "socketpair");
  channel_ = Channel(UniqueFd(ends[0]));
  const Channel parent{UniqueFd(ends[1])};

  std::fflush(nullptr);
  pid_ = checked(fork(), "fork");
  if (pid_ == 0) {
    channel_ = Channel();
    be_child(body, parent);
  }
}

void Child::join() {
  int status = 0;
  checked(waitpid(std::exchange(pid_, 0), &status, 0), "waitpid");
  if (WIFSIGNALED(status))
    FAIL() << "the child process died of signal " << WTERMSIG(status);
  if (WEXITSTATUS(status) == kExitSkipped)
    GTEST_SKIP() << "the child process skipped";
  EXPECT_EQ(WEXITSTATUS(status), EXIT_SUCCESS) << "the child process failed";
}

int Child::kill() {
  int status = 0;
  if (pid_ != 0) {
    ::kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), &status, 0);
  }
  return status;
}

void in_child(const std::function<void()>& body) {
  Child([&](const Channel&) { body(); }).join();
}

testing::AssertionResult computes(AqlQueue& queue) {
  const Buffer buffer = Buffer::host(kPage);
  queue.fill(buffer.data(), 3, kPage);
  if (!queue.finish())
    return testing::AssertionFailure() << "the kernel does not finish";
  return all_equal(buffer.as(), 3);
}

bool control_guest(const std::string& action) {
  return std::getenv("KFDCTL") && std::system(("\"$KFDCTL\" guest " + action).c_str()) == 0;
}

std::vector<std::filesystem::path> engine_processes() {
  std::vector<std::filesystem::path> found;
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
    if (std::string name; std::ifstream(process / "comm") >> name && name == "kfd-engined")
      found.push_back(process);
  }
  return found;
}

void write_pattern(std::span<uint32_t> dwords, uint32_t seed) {
  uint32_t* data = dwords.data();
  for (size_t index = 0, size = dwords.size(); index < size; ++index)
    data[index] = pattern(index, seed);
}

testing::AssertionResult has_pattern(std::span<const uint32_t> dwords, uint32_t seed) {
  return compare(dwords, [seed](size_t index) { return pattern(index, seed); });
}

testing::AssertionResult all_equal(std::span<const uint32_t> dwords, uint32_t value) {
  return compare(dwords, [value](size_t) { return value; });
}

}  // namespace kfdkit::test
