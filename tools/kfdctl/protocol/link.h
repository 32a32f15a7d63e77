// SPDX-License-Identifier: MIT
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tools/kfdctl/protocol/stream_ends.h"

namespace kfdctl {

// Multiplexes byte streams and messages between kfdctl and the guest's init over one file
// descriptor. Both ends use this class. A stream flows from a source at one end to the sink with
// the same number at the other. The process must block or ignore SIGPIPE.
class GuestLink {
 public:
  using Stream = uint16_t;
  static constexpr Stream kEngineError = 0;
  static constexpr Stream kTerminalInput = 1;
  static constexpr Stream kTerminalOutput = 2;
  // The streams of the command's file descriptors, by index in ProcessSpec::descriptors.
  static Stream input_of(size_t index) { return 3 + 2 * index; }
  static Stream output_of(size_t index) { return 4 + 2 * index; }

  enum class Message : uint16_t {
    // From the guest. The host sends nothing before kStarted.
    kBooted,        // the guest's init is running
    kStarted,       // the command is running
    kSignalled,     // a kSignal was delivered
    kStopped,       // the command was stopped; the text is the signal number
    kWantTerminal,  // the command reads from its terminal, or has changed its mode
    kEnded,         // the command has exited, but its descendants may still run
    kOffset,        // the index of an inherited file, and its final offset
    kNotice,        // a line for the user
    kFailure,       // why the run fails, whatever the command's status
    kFinished,      // the command's wait status. Nothing follows
    // From the host.
    kSignal,            // a signal number and a SignalTarget
    kTimeIsUp,          // end the command, and finish as usual
    kResize,            // input was typed before the command was given the terminal
    kInputWaiting,      // somebody has typed, and the command does not have the terminal yet
    kTerminalGiven,     // the terminal's struct termios, followed by the typed-ahead input
    kTerminalTakenBack  // the command lacks the terminal until it next sends kWantTerminal
  };
  enum class SignalTarget : int { kCommand, kProcessGroup, kForeground };

  using MessageHandler = std::function<void(Message, const std::string&)>;
  struct Watch {
    int fd;
    std::function<void()> on_readable;
  };

  GuestLink(UniqueFd transport, MessageHandler on_message);

  void add_source(Stream stream, std::unique_ptr<Source> source);
  void add_sink(Stream stream, std::unique_ptr<Sink> sink);
  void send(Message message, std::string_view text = {});

  // One round of the event loop: polls the streams and the `watches` for at most `limit`, and
  // serves those that are ready.
  void pump(const std::vector<Watch>& watches = {},
            std::optional<std::chrono::milliseconds> limit = std::nullopt);
  // These two order a message after the stream data that preceded it. Before sending, call
  // read_sources(), which reads what the sources hold as far as flow control allows; call it
  // between two calls of pump(), or from a watch. Before acting on the message, call flush_sinks(),
  // which writes out the sinks but gives up on one that stays blocked.
  void read_sources();
  void flush_sinks();
  // Starts to shut down: each source ends once it has nothing more to read, even if a writer still
  // has it open, and each sink acknowledges all that it can.
  void drain();

  bool connected() const { return static_cast<bool>(transport_); }
  bool sources_ended() const { return sources_.empty(); }
  // Whether flow control blocks some source until the other end consumes more of its data.
  bool sources_held_up() const;
  bool sources_have_data() const;
  bool sinks_flushed() const;
  // The errno of the first failed write to a sink, or 0. A reader that has gone is not an error.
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
