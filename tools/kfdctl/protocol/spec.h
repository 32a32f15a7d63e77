// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// A file descriptor that the command inherits, and how the guest reproduces it.
struct DescriptorSpec {
  enum class Kind : int {
    kFile,      // the host's open file, exported under GuestSpec::kInheritedFiles
    kPath,      // a folder or a device like /dev/null, which the guest opens by itself
    kInput,     // a pipe that the command reads
    kOutput,    // a pipe that the command writes
    kSocket,    // a socket pair, for both directions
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

// The initial state of the command's process.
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
  std::vector<DescriptorSpec> descriptors{};  // sorted by number, starting with 0, 1 and 2
  std::string terminal_mode{};                // a struct termios; empty if there is no terminal
  std::string terminal_size{};                // a struct winsize
};

// What kfdctl tells its guest to do. It travels in the initramfs.
struct GuestSpec {
  static constexpr const char* kInitramfsPath = "spec";

  // The byte streams between kfdctl and its guest, and the kind of device that carries them in the
  // guest.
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
  int last_pid = 0;  // the command gets the next pid after this one
  std::string hostname;
  Ports ports = Ports::kVirtio;

  // Whether the command has a root of its own; the engine always has the host's.
  bool other_root = false;
  Strings private_folders;  // folders whose changes stay in the guest
  Strings shares_on_top;  // shares to mount again, because a private folder or /dev would hide them

  bool network = false;
  std::vector<uint16_t> host_ports;  // the TCP ports that listen on the host's loopback

  Strings boot_modules;     // in the initramfs, in load order
  std::string kernel_root;  // holds lib/modules
  std::string module;       // the path of our module on the host; empty with another driver
  std::string gpus;
  std::string engine;  // empty for none
  bool log_packets = false;

  std::string serialize() const;
  static GuestSpec parse(std::string_view bytes);
};

// Convert a plain structure to bytes and back. Host and guest have the same architecture.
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
