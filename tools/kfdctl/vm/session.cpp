// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/session.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

// How long a working guest may take for a step that does not depend on the command.
constexpr auto kPatience = 15s;

bool asks_to_end(int signal) {
  return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

}  // namespace

GuestSession::GuestSession(const Launcher& launcher, BootOptions boot, const Context& context)
    : context_(context), terminal_(context.caller.terminal()), launcher_messages_(memory_file("")) {
  std::vector<UniqueFd> guest_ends;
  const auto make_channel = [&] {
    auto [ours, theirs] = make_socket_pair();
    // Large buffers save context switches: each time one fills, the sender waits for the other
    // side.
    const int size = GuestSpec::kLargestFileMessage;
    for (const int fd : {ours.get(), theirs.get()})
      setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
    boot.channels.push_back(theirs.get());
    guest_ends.push_back(std::move(theirs));
    return std::move(ours);
  };
  link_.emplace(make_channel(), std::bind_front(&GuestSession::on_message, this));
  link_->add_sink(GuestLink::kEngineError, std::make_unique<Sink>(duplicate(STDERR_FILENO)));
  UniqueFd files = make_channel();
  UniqueFd frames = context.network ? make_channel() : UniqueFd();

  auto [console, guest_console] = make_socket_pair();
  console_ = std::move(console);
  boot.console = guest_console.get();
  boot.messages = launcher_messages_.get();
  guest_ = launcher.start(boot);

  file_server_.emplace(std::move(files), context.exports);
  if (frames)
    network_.emplace(std::move(frames));
  if (launcher.runs_in_turns())
    cpu_pinner_.emplace(guest_->pid(), file_server_->thread());
}

Outcome GuestSession::run() && {
  while (!guest_is_done())
    pump();
  cpu_pinner_.reset();
  outcome_.timed_out |= Clock::now() >= end_deadline_;
  if (!outcome_.status && !link_->connected() && wait_readable(guest_->pidfd(), 1s))
    outcome_.launcher_status = guest_->wait();
  guest_->kill();
  file_server_->stop();
  for (const std::string& report : offset_reports_)
    context_.caller.move_offset(report);
  if (terminal_)
    return_terminal();

  while (console_ && wait_readable(console_.get(), 0ms))
    read_console();
  lseek(launcher_messages_.get(), 0, SEEK_SET);
  outcome_.launcher_messages = read_all(launcher_messages_.get());
  if (const int error = link_->write_error())
    outcome_.failures.push_back(
        fmt::format("cannot write the command's output: {}", std::strerror(error)));
  return std::move(outcome_);
}

// In raw mode, Ctrl-C signalled only the guest. If it killed the command, signal the rest of the
// job too, such as the script that called kfdctl.
void GuestSession::return_terminal() {
  terminal_->restore();
  const int status = outcome_.status.value_or(0);
  if (WIFSIGNALED(status) && WTERMSIG(status) == terminal_->typed_signal())
    kill(0, WTERMSIG(status));
}

bool GuestSession::guest_is_done() const {
  if (outcome_.interrupted_by || Clock::now() >= end_deadline_)
    return true;
  return (outcome_.status || !link_->connected()) && link_->sinks_flushed();
}

void GuestSession::pump() {
  std::vector<GuestLink::Watch> watches{{console_.get(), [this] { read_console(); }},
                                        {context_.signals.fd(), [this] { on_signal(); }}};
  auto limit = std::chrono::ceil<std::chrono::milliseconds>(
      std::min({context_.deadline, signal_deadline_, end_deadline_}) - Clock::now());
  if (terminal_ && outcome_.started && !terminal_->given()) {
    watches.push_back(terminal_->watch_for_input());
    limit = std::min(limit, Terminal::kWatchPeriod);
  }
  link_->pump(watches, limit);

  // What the command printed before it stopped comes before the shell's prompt.
  if (stopped_by_ && link_->sinks_flushed())
    stop_with_command(*std::exchange(stopped_by_, std::nullopt));
  if (Clock::now() >= context_.deadline)
    on_deadline();
  if (Clock::now() >= signal_deadline_)
    outcome_.interrupted_by = last_signal_;
}

// The guest shuts down normally, so that what the command wrote reaches the host. A command that
// exited in time keeps its status, and only its leftover processes are ended.
void GuestSession::on_deadline() {
  outcome_.timed_out = !command_ended_;
  context_.deadline = Clock::time_point::max();
  end_deadline_ = Clock::now();
  if (outcome_.started) {
    link_->send(GuestLink::Message::kTimeIsUp);
    end_deadline_ += GuestSpec::kTimeToEnd + kPatience;
  }
}

void GuestSession::on_message(GuestLink::Message message, const std::string& text) {
  switch (message) {
    case GuestLink::Message::kBooted:
      outcome_.booted = true;
      return;
    case GuestLink::Message::kStarted:
      outcome_.started = true;
      return context_.caller.connect(*link_);
    case GuestLink::Message::kSignalled:
      signal_deadline_ = Clock::time_point::max();
      return;
    case GuestLink::Message::kStopped:
      stopped_by_ = std::stoi(text);
      return;
    case GuestLink::Message::kWantTerminal:
      return terminal_->give();
    case GuestLink::Message::kEnded:
      command_ended_ = true;
      return;
    case GuestLink::Message::kOffset:
      return offset_reports_.push_back(text);
    case GuestLink::Message::kNotice:
      return outcome_.notices.push_back(text);
    case GuestLink::Message::kFailure:
      return outcome_.failures.push_back(text);
    case GuestLink::Message::kFinished:
      outcome_.status = std::stoi(text);
      return;
    default:
      fail("the connection to the guest carried garbage");
  }
}

void GuestSession::on_signal() {
  const SignalCatcher::Signal signal = context_.signals.take();
  const bool command_runs = outcome_.started && !outcome_.status;
  if (signal.number == SIGWINCH) {
    if (terminal_ && command_runs)
      terminal_->send_size();
  } else if (command_runs) {
    signal_command(signal);
  } else if (signal.ignored) {
    return;
  } else if (signal.number == SIGTSTP) {
    stop_by_signal(SIGTSTP);
  } else {
    outcome_.interrupted_by = signal.number;
  }
}

void GuestSession::signal_command(SignalCatcher::Signal signal) {
  link_->send(GuestLink::Message::kSignal,
              fmt::format("{} {}", signal.number, static_cast<int>(signal.target)));
  passed_on_stop_ |= signal.number == SIGTSTP;
  if (asks_to_end(signal.number) && !signal.ignored) {
    last_signal_ = signal.number;
    signal_deadline_ = std::min(signal_deadline_, Clock::now() + kPatience);
  }
}

// Stops kfdctl when the command stops, so that the caller's shell sees a stopped job, and continues
// the command afterwards. A SIGSTOP that came from inside the guest is not mirrored, because the
// guest's other processes still need this process to serve their files.
void GuestSession::stop_with_command(int number) {
  const bool had_terminal = terminal_ && terminal_->given();
  const bool asked = std::exchange(passed_on_stop_, false);
  if (number == SIGSTOP && !asked && !had_terminal)
    return;
  if (terminal_)
    terminal_->take_back();
  // In raw mode, Ctrl-Z signalled only the guest, so the rest of the job must be stopped too.
  stop_by_signal(number, had_terminal && !asked);
  context_.signals.discard(SIGCONT);  // there is none if Linux refused to stop an orphaned group

  if (signal_deadline_ != Clock::time_point::max())
    signal_deadline_ = Clock::now() + kPatience;
  if (terminal_)
    terminal_->send_size();
  signal_command({SIGCONT, GuestLink::SignalTarget::kProcessGroup});
}

void GuestSession::read_console() {
  std::array<char, 4096> buffer;
  const ssize_t size = TEMP_FAILURE_RETRY(read(console_.get(), buffer.data(), buffer.size()));
  if (size <= 0) {
    console_ = {};
    return;
  }
  const std::string lines = outcome_.log.append({buffer.data(), static_cast<size_t>(size)});
  if (context_.log_file >= 0)
    write_all(context_.log_file, lines);
}

}  // namespace kfdctl
