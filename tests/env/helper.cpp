// SPDX-License-Identifier: MIT
// What the shell tests in this folder cannot do with common tools. See kActions.
#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/file.h>
#include <sys/personality.h>

#include <atomic>
#include <thread>

#include "common/mapping.h"
#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

[[noreturn]] void run_rest(const Strings& arguments, int first) {
  exec_command({arguments.begin() + first, arguments.end()},
               Environment::of_this_process().entries());
}

struct SharedWords {
  explicit SharedWords(const std::string& path)
      : file(open_file(path, O_RDWR)), page(4096, PROT_READ | PROT_WRITE, MAP_SHARED, file.get()) {}

  std::atomic_ref<uint32_t> operator[](const std::string& index) const {
    return std::atomic_ref(reinterpret_cast<uint32_t*>(page.data())[std::stoi(index)]);
  }

  UniqueFd file;
  kfdkit::Mapping page;
};

void record_lock(const Strings& arguments) {
  const int file = checked(open(arguments.at(0).c_str(), O_RDWR | O_CREAT, 0644), "open");
  checked(lockf(file, F_TLOCK, 0), "lockf");
  run_rest(arguments, 1);
}

void count_under_lock(const Strings& arguments) {
  const SharedWords words(arguments.at(0));
  for (int i = 0; i < std::stoi(arguments.at(1)); ++i) {
    checked(flock(words.file.get(), LOCK_EX), "flock");
    words["0"] = words["0"] + 1;
    checked(flock(words.file.get(), LOCK_UN), "flock");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void store_and_wait(const Strings& arguments) {
  const SharedWords words(arguments.at(0));
  words[arguments.at(1)] = 1;
  write_all(STDOUT_FILENO, "stored\n");
  while (words[arguments.at(2)] == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void store_and_sync(const Strings& arguments) {
  const SharedWords words(arguments.at(0));
  words[arguments.at(1)] = 1;
  checked(msync(words.page.data(), words.page.size(), MS_SYNC), "msync");
  write_all(STDOUT_FILENO, std::to_string(words[arguments.at(1)]) + "\n");
}

void read_into_mapping(const Strings& arguments) {
  const UniqueFd file = open_file(arguments.at(0), O_RDWR);
  const kfdkit::Mapping mapping(fs::file_size(arguments.at(0)), PROT_READ | PROT_WRITE, MAP_SHARED,
                                file.get());
  checked(read(STDIN_FILENO, mapping.data(), mapping.size()), "read");
  checked(msync(mapping.data(), mapping.size(), MS_SYNC), "msync");
}

void talk_through_socket(const Strings& arguments) {
  auto sockets = make_socket_pair();
  write_all(sockets.first.get(), "first\nsecond\n");
  fork_and_run([&] {
    checked(dup2(sockets.second.get(), std::stoi(arguments.at(0))), "dup2");
    run_rest(arguments, 1);
  });
  sockets.second = {};
  write_all(STDOUT_FILENO, read_all(sockets.first.get()));
}

void echo_on_loopback(const Strings& arguments) {
  const UniqueFd listener(checked(socket(AF_INET, SOCK_STREAM, 0), "socket"));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  checked(bind(listener.get(), name, size), "bind");
  checked(listen(listener.get(), 1), "listen");
  checked(getsockname(listener.get(), name, &size), "getsockname");
  write_all(STDOUT_FILENO, fmt::format("{}\n", ntohs(address.sin_port)));
  alarm(600);
  for (int i = 0; i < std::stoi(arguments.at(0)); ++i) {
    const UniqueFd client(checked(accept(listener.get(), nullptr, nullptr), "accept"));
    write_all(client.get(), read_all(client.get()));
  }
}

void ask_server(const Strings& arguments) {
  const UniqueFd server(checked(socket(AF_INET, SOCK_STREAM, 0), "socket"));
  const sockaddr_in address{
      AF_INET, htons(std::stoi(arguments.at(1))), {inet_addr(arguments.at(0).c_str())}, {}};
  checked(connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)),
          "connect");
  write_all(server.get(), read_all(STDIN_FILENO));
  checked(shutdown(server.get(), SHUT_WR), "shutdown");
  write_all(STDOUT_FILENO, read_all(server.get()));
}

// Docker's default seccomp profile is a list of allowed system calls. These are the ones that it
// leaves out and that a virtual machine or a sandbox might make.
void deny_like_docker(const Strings& arguments) {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  const auto deny = [&](const std::string& call, int error, std::vector<scmp_arg_cmp> only_if) {
    if (seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(error),
                               seccomp_syscall_resolve_name(call.c_str()), only_if.size(),
                               only_if.data()) < 0)
      fail("cannot deny {}", call);
  };
  for (const char* call : {"bpf",
                           "chroot",
                           "fanotify_init",
                           "fsopen",
                           "get_mempolicy",
                           "io_uring_setup",
                           "kcmp",
                           "keyctl",
                           "mbind",
                           "mount",
                           "move_mount",
                           "move_pages",
                           "open_by_handle_at",
                           "open_tree",
                           "perf_event_open",
                           "pidfd_getfd",
                           "pivot_root",
                           "process_madvise",
                           "set_mempolicy",
                           "sethostname",
                           "setns",
                           "umount2",
                           "unshare",
                           "userfaultfd"})
    deny(call, EPERM, {});
  deny("clone3", ENOSYS, {});
  for (const uint64_t flag : {CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWPID, CLONE_NEWNET})
    deny("clone", EPERM, {{0, SCMP_CMP_MASKED_EQ, flag, flag}});
  deny("personality", EPERM, {{0, SCMP_CMP_EQ, ADDR_NO_RANDOMIZE, 0}});
  if (seccomp_load(filter.get()) < 0)
    fail("cannot load the filter");
  run_rest(arguments, 0);
}

const std::map<std::string, void (*)(const Strings&)> kActions{
    {"lockf", record_lock},           // FILE COMMAND...: runs it with a record lock, or fails
    {"count", count_under_lock},      // FILE N: adds 1 to the mapped word 0 under flock, N times
    {"store", store_and_wait},        // FILE I J: sets the mapped word I, and waits for word J
    {"msync", store_and_sync},        // FILE I: sets the mapped word I, syncs, and prints it
    {"fill", read_into_mapping},      // FILE: maps it, and reads the input into that in one call
    {"socket", talk_through_socket},  // FD COMMAND...: sends it two lines, and prints its answer
    {"serve", echo_on_loopback},      // N: prints a port, and echoes to that many clients
    {"ask", ask_server},              // ADDRESS PORT: sends the input, and prints the answer
    {"docker", deny_like_docker},     // COMMAND...: runs it under a seccomp filter
};

}  // namespace
}  // namespace kfdctl

int main(int argc, char** argv) try {
  const kfdctl::Strings arguments(argv + 1, argv + argc);
  kfdctl::kActions.at(arguments.at(0))({arguments.begin() + 1, arguments.end()});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
