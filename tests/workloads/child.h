// SPDX-License-Identifier: MIT
// For workloads that run a case in a new process, because the runtime aborts on a GPU's error.
#pragma once
#include <sys/resource.h>
#include <sys/wait.h>

#include <string>

#include "check.h"

// A child process that has ended.
struct Child {
  std::string mode;
  std::string output;
  int status = -1;

  bool said(const char* words) const { return output.find(words) != std::string::npos; }

  void expect(bool holds, const char* otherwise) const {
    if (holds)
      return;
    fputs(output.c_str(), stderr);
    fail("%s: %s (wait status %#x)", mode.c_str(), otherwise, status);
  }

  void expect_abort() const {
    expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "the child was not aborted");
  }

  // ROCr must have reported a fault at the address that the child gave to announce_fault().
  void expect_memory_fault() const {
    expect_abort();
    expect(said("target 0x"), "the child did not get as far as the access");
    expect(said("Memory access fault by GPU") && said("on address 0x"),
           "no memory access fault was reported");
    expect(number_after("target 0x") == number_after("on address 0x"),
           "the reported address is wrong");
  }

  uint64_t number_after(const char* words) const {
    return strtoull(output.c_str() + output.find(words) + strlen(words), nullptr, 16);
  }
};

// Runs this program again, so that child_mode() gives `mode` there, and waits for it.
inline Child run_child(const std::string& mode) {
  int fd[2];
  CHECK(pipe(fd) == 0, "pipe failed");
  const pid_t pid = fork();
  CHECK(pid >= 0, "fork failed");
  if (pid == 0) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(fd[1], STDOUT_FILENO);
    dup2(fd[1], STDERR_FILENO);
    close(fd[0]);
    close(fd[1]);
    setenv("HIP_SKIP_ABORT_ON_GPU_ERROR", "0", 1);  // or HIP 7 only returns an error
    execl("/proc/self/exe", g_name, "--child", mode.c_str(), (char*)nullptr);
    _exit(127);
  }
  close(fd[1]);
  Child child = {mode, ""};
  char chunk[512];
  for (ssize_t size; (size = read(fd[0], chunk, sizeof chunk)) > 0;)
    child.output.append(chunk, size);
  close(fd[0]);
  CHECK(waitpid(pid, &child.status, 0) == pid, "waitpid failed");
  return child;
}

// Null unless run_child() has started this process.
inline const char* child_mode(int argc, char** argv) {
  return argc == 3 && !strcmp(argv[1], "--child") ? argv[2] : nullptr;
}

inline void announce_fault(const void* address) { dprintf(STDERR_FILENO, "target %p\n", address); }

inline int wait_for_abort() {
  const hipError_t error = hipDeviceSynchronize();
  sleep(10);  // the abort comes from another thread
  fail("the process survived; hipDeviceSynchronize gave %s", hipGetErrorName(error));
}
