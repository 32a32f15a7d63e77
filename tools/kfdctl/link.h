// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/kfdctl/files.h"

namespace kfdctl {

// Carries byte streams and messages between kfdctl and its guest over one descriptor. Both ends run
// this class.
//
// A stream flows from a source at one end to a sink at the other. A source may be at most one
// window ahead of its sink, so a stream that nobody reads holds up neither the other streams nor
// the messages, and memory stays bounded. The process must block or ignore SIGPIPE.
class Link {
 public:
  enum class Stream : uint8_t { kInput, kOutput, kError, kEngineError };
  enum class Message : uint8_t {
    kStarted,   // from the guest: the command runs. The host sends nothing before this
    kSignal,    // from the host: a signal number for the command
    kFailure,   // from the guest: why the run fails, whatever the command's status
    kFinished,  // from the guest: the command's wait status. Nothing follows
  };
  using MessageHandler = std::function<void(Message, const std::string&)>;
  struct Watch {
    int fd;
    std::function<void()> on_readable;
  };

  Link(UniqueFd transport, MessageHandler on_message);

  // The descriptors may be blocking ones that are shared with other processes.
  void add_source(Stream stream, UniqueFd fd);
  void add_sink(Stream stream, UniqueFd fd);
  void send(Message message, std::string_view text = {});

  // Waits until there is something to do, for the link or for a watch, and does it.
  void pump(const std::vector<Watch>& watches = {},
            std::optional<std::chrono::milliseconds> limit = std::nullopt);
  // Ends each source once it has nothing more to read, even if a writer still has it open.
  void drain_sources() { draining_ = true; }

  bool connected() const { return static_cast<bool>(transport_); }
  bool sources_ended() const { return sources_.empty(); }
  bool sinks_flushed() const;
  // The errno of the first write to a sink that failed, other than because its reader left.
  int write_error() const { return write_error_; }

 private:
  enum class Frame : uint8_t { kData, kEnd, kCredit, kRefuse, kMessage };
  struct Source {
    UniqueFd fd;
    size_t credit;
  };
  struct Sink {
    UniqueFd fd;
    size_t write_limit;  // what one write can take without blocking
    std::string pending{};
    size_t uncredited = 0;
    bool ended = false;
  };

  void queue(Frame frame, uint8_t subject, std::string_view payload = {});
  void transmit();
  void receive();
  void handle(Frame frame, uint8_t subject, const std::string& payload);
  void read_source(Stream stream);
  void end_source(Stream stream);
  void write_sink(Stream stream);

  UniqueFd transport_;
  MessageHandler on_message_;
  std::string outgoing_;
  std::string incoming_;
  std::map<Stream, Source> sources_;
  std::map<Stream, Sink> sinks_;
  bool draining_ = false;
  int write_error_ = 0;
};

}  // namespace kfdctl
