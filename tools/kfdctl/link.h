// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tools/kfdctl/stream_ends.h"

namespace kfdctl {

// Carries byte streams and messages between kfdctl and its guest over one descriptor. Both ends run
// this class. A stream flows from a source at one end to the sink of the same number at the other.
// The process must block or ignore SIGPIPE.
class Link {
 public:
  using Stream = uint16_t;
  static constexpr Stream kEngineError = 0;
  static constexpr Stream kTerminalInput = 1;
  static constexpr Stream kTerminalOutput = 2;
  // For the command's descriptors, by their index in the GuestSpec.
  static Stream input_of(size_t index) { return 3 + 2 * index; }
  static Stream output_of(size_t index) { return 4 + 2 * index; }

  enum class Message : uint16_t {
    // From the guest. The host sends nothing before kStarted.
    kBooted,        // its first process runs
    kStarted,       // the command runs
    kSignalled,     // a kSignal was passed on
    kStopped,       // the command was stopped, by the signal of this number
    kWantTerminal,  // the command reads from its terminal, or has changed its mode
    kEnded,         // the command has ended, but what it left behind may still run
    kOffset,        // the index of an inherited file, and where the command left its offset
    kNotice,        // a line for the user
    kFailure,       // why the run fails, whatever the command's status
    kFinished,      // the command's wait status. Nothing follows
    // From the host.
    kSignal,         // a signal number and a SignalTarget
    kTimeIsUp,       // end the command, and finish as usual
    kResize,         // the terminal's new struct winsize
    kInputWaiting,   // somebody has typed, and the command does not have the terminal yet
    kTerminalGiven,  // the command has the terminal. This is its struct termios, and what was typed
    kTerminalTakenBack  // until the next kWantTerminal
  };
  enum class SignalTarget : int { kCommand, kProcessGroup, kForeground };

  using MessageHandler = std::function<void(Message, const std::string&)>;
  struct Watch {
    int fd;
    std::function<void()> on_readable;
  };

  Link(UniqueFd transport, MessageHandler on_message);

  void add_source(Stream stream, std::unique_ptr<Source> source);
  void add_sink(Stream stream, std::unique_ptr<Sink> sink);
  void send(Message message, std::string_view text = {});

  // Waits until there is something to do, for the link or for a watch, and does it.
  void pump(const std::vector<Watch>& watches = {},
            std::optional<std::chrono::milliseconds> limit = std::nullopt);
  // These two put a message in order with the streams. The sender first takes what its sources
  // hold, as far as it may read ahead: between two calls of pump(), or from a watch. The receiver
  // first writes what its sinks hold, but gives up on one that takes nothing for a while.
  void read_sources();
  void flush_sinks();
  // Ends each source once it has nothing more to read, even if a writer still has it open, and
  // has each sink acknowledge all that it can.
  void drain();

  bool connected() const { return static_cast<bool>(transport_); }
  bool sources_ended() const { return sources_.empty(); }
  // Whether some source has to wait until the other end has taken more of its data.
  bool sources_held_up() const;
  bool sources_have_data() const;
  bool sinks_flushed() const;
  // The errno of the first write to a sink that failed, other than because its reader left.
  int write_error() const { return write_error_; }

 private:
  enum class Frame : uint16_t { kData, kEnd, kAcknowledge, kRefuse, kMessage };
  struct OpenSink {
    std::unique_ptr<Sink> sink;
    bool ended = false;
  };

  void queue(Frame frame, uint16_t subject, std::string_view payload = {});
  void acknowledge(bool all);
  void transmit();
  void receive();
  void handle(Frame frame, uint16_t subject, const std::string& payload);
  void read_source(Stream stream);
  void end_source(Stream stream);
  void write_sink(Stream stream);

  UniqueFd transport_;
  MessageHandler on_message_;
  std::string outgoing_;
  std::string incoming_;
  std::map<Stream, std::unique_ptr<Source>> sources_;
  std::map<Stream, OpenSink> sinks_;
  bool draining_ = false;
  int write_error_ = 0;
};

}  // namespace kfdctl
