// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tools/kfdctl/process.h"

namespace kfdctl {

// One of the descriptors that the command inherits, and what stands for it in the guest.
struct DescriptorSpec {
  enum class Kind : int {
    kFile,      // the host's open file, which the file server has under GuestSpec::kInheritedFiles
    kPath,      // a folder or a device like /dev/null, which the guest opens by itself
    kInput,     // a pipe
    kOutput,    // a pipe
    kSocket,    // both ways
    kTerminal,  // the guest's terminal
    kSame,      // the same open file, pipe or socket as the earlier descriptor `same_as`
  };

  int number = 0;
  Kind kind = Kind::kPath;
  int flags = 0;
  std::string path{};
  int64_t offset = 0;
  size_t same_as = 0;
};

// The process that the command starts as.
struct ProcessSpec {
  Strings command{};
  Strings environment{};
  std::string folder{};
  unsigned umask = 022;
  unsigned user = 0;
  unsigned group = 0;
  std::vector<unsigned> groups{};
  std::vector<std::array<uint64_t, 2>> limits{};  // soft and hard, by resource
  std::vector<int> ignored_signals{};
  std::vector<DescriptorSpec> descriptors{};  // in ascending order, from 0, 1 and 2 on
  std::string terminal_mode{};                // a struct termios; empty if there is no terminal
  std::string terminal_size{};                // a struct winsize
};

// What kfdctl tells its guest to do. It travels in the initramfs.
struct GuestSpec {
  static constexpr const char* kInitramfsPath = "spec";

  // The byte streams between kfdctl and its guest, and the guest's devices for them.
  enum Channel : int { kLink, kFiles, kNetwork, kChannels };
  enum class Ports : int { kVirtio, kHostFd };

  // The folders at the top of what the file server exports.
  static constexpr const char* kHostRoot = "host";
  static constexpr const char* kOtherRoot = "root";
  static constexpr const char* kInheritedFiles = "fd";
  static constexpr size_t kLargestFileTransfer = 1 << 20;
  static constexpr size_t kLargestFileMessage = kLargestFileTransfer + 4096;

  // How long the command has between SIGTERM and SIGKILL, once its time is up.
  static constexpr std::chrono::seconds kTimeToEnd{5};

  static constexpr int kPids = 4 << 20;  // the most that Linux allows

  ProcessSpec process;
  int last_pid = 0;  // the command gets the next
  std::string hostname;
  Ports ports = Ports::kVirtio;

  bool other_root = false;  // for the command; the engine always has the host's
  Strings private_folders;  // whose changes stay in the guest
  Strings shares_on_top;    // writable folders that those, or the guest's /dev, would hide

  bool network = false;
  std::vector<uint16_t> host_ports;  // on which the host's loopback takes connections

  Strings boot_modules;     // in the initramfs, in load order
  std::string kernel_root;  // holds lib/modules
  std::string module;       // ours, on the host; empty with another driver
  std::string gpus;
  std::string engine;  // empty for none

  std::string serialize() const;
  static GuestSpec parse(std::string_view bytes);
};

// A plain structure as bytes and back. Host and guest are the same kind of machine.
template <class T>
std::string to_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

template <class T>
T from_bytes(const std::string& bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
  return value;
}

}  // namespace kfdctl
