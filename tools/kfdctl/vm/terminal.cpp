// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <csignal>

#include "common/system_error.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

// The device number of the terminal behind `fd`. Unlike st_rdev, it is the same for /dev/tty and
// for the terminal that /dev/tty leads to.
std::optional<unsigned> terminal_number(int fd) {
  unsigned number = 0;
  int pair = 0;
  const bool is_master = ioctl(fd, TIOCGPTN, &pair) == 0;
  return !is_master && ioctl(fd, TIOCGDEV, &number) == 0 ? std::optional(number) : std::nullopt;
}

class Keyboard final : public Source {
 public:
  Keyboard(UniqueFd fd, Terminal& terminal) : Source(std::move(fd)), terminal_(terminal) {}

  bool may_read() const override { return terminal_.given() && Source::may_read(); }

 private:
  ssize_t fetch(std::span<char> buffer) override {
    const ssize_t size = Source::fetch(buffer);
    terminal_.note_keys({buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))});
    return size;
  }

  Terminal& terminal_;
};

// The guest's terminal has already turned "\n" into "\r\n". Undo that if this terminal will do it
// again.
class Screen final : public Sink {
 public:
  using Sink::Sink;

  void accept(std::string_view data) override {
    termios mode{};
    if (tcgetattr(fd(), &mode) == 0 && (mode.c_oflag & OPOST) && (mode.c_oflag & ONLCR)) {
      for (size_t end = 0; (end = data.find("\r\n")) != std::string_view::npos;) {
        Sink::accept(data.substr(0, end));
        data.remove_prefix(end + 1);
        ++written_;
      }
    }
    Sink::accept(data);
  }
};

}  // namespace

std::unique_ptr<Terminal> Terminal::find() {
  if (UniqueFd own(open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC)); own)
    return std::make_unique<Terminal>(std::move(own));
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    if (terminal_number(fd) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR)
      return std::make_unique<Terminal>(duplicate(fd));
  }
  return nullptr;
}

bool Terminal::is_behind(int fd) const {
  return isatty(fd) && terminal_number(fd) == terminal_number(fd_.get());
}

std::string Terminal::size() const {
  winsize size{};
  ioctl(fd_.get(), TIOCGWINSZ, &size);
  return to_bytes(size);
}

void Terminal::describe(ProcessSpec& process) const {
  termios mode{};
  checked(tcgetattr(fd_.get(), &mode), "the terminal");
  process.terminal_mode = to_bytes(mode);
  process.terminal_size = size();
}

void Terminal::connect(GuestLink& link) {
  link_ = &link;
  link.add_source(GuestLink::kTerminalInput,
                  std::make_unique<Keyboard>(duplicate(fd_.get()), *this));
  link.add_sink(GuestLink::kTerminalOutput, std::make_unique<Screen>(duplicate(fd_.get())));
  send_size();
}

void Terminal::send_size() { link_->send(GuestLink::Message::kResize, size()); }

// Switching to raw mode would turn a typed Ctrl-D into a zero byte, so finished lines are read
// first.
std::string Terminal::read_typeahead(const termios& mode) const {
  constexpr size_t kBuffered = 4096;  // all that a terminal holds
  std::string typed;
  while ((mode.c_lflag & ICANON) && typed.size() < kBuffered && wait_readable(fd_.get(), {})) {
    std::array<char, kBuffered> line;
    const ssize_t size = read(fd_.get(), line.data(), line.size());
    if (size < 0)
      break;
    typed.append(line.data(), size);
    if (size == 0 || typed.back() != '\n')
      typed += static_cast<char>(mode.c_cc[VEOF]);
  }
  return typed;
}

void Terminal::give() {
  if (given())
    return;
  // Earlier output must reach the screen in the present mode, and before the possible stop below.
  link_->flush_sinks();
  // In a background job, tcdrain() raises SIGTTOU, which stops kfdctl until it is in the
  // foreground, just as the command would have been stopped.
  tcdrain(fd_.get());
  termios mode{};
  if (tcgetattr(fd_.get(), &mode) < 0)
    return;  // the terminal has hung up, and SIGHUP tells the command
  saved_mode_ = mode;
  link_->send(GuestLink::Message::kTerminalGiven, to_bytes(mode) + read_typeahead(mode));

  termios raw = mode;
  cfmakeraw(&raw);
  raw.c_cflag = mode.c_cflag;
  if (!is_behind(STDOUT_FILENO))
    raw.c_oflag = mode.c_oflag;  // for the rest of the pipeline
  tcsetattr(fd_.get(), TCSADRAIN, &raw);
}

void Terminal::note_keys(std::string_view keys) {
  for (const cc_t key : keys) {
    if (saved_mode_ && key == saved_mode_->c_cc[VINTR])
      typed_signal_ = SIGINT;
    else if (saved_mode_ && key == saved_mode_->c_cc[VQUIT])
      typed_signal_ = SIGQUIT;
  }
}

void Terminal::restore() {
  if (const std::optional<termios> mode = std::exchange(saved_mode_, std::nullopt))
    tcsetattr(fd_.get(), TCSADRAIN, &*mode);
}

void Terminal::take_back() {
  restore();
  link_->send(GuestLink::Message::kTerminalTakenBack);
}

GuestLink::Watch Terminal::watch_for_input() {
  const pid_t foreground = tcgetpgrp(fd_.get());
  const bool watch = !given() && (foreground < 0 || foreground == getpgrp()) &&
                     std::chrono::steady_clock::now() >= next_notice_;
  return {watch ? fd_.get() : -1, [this] {
            link_->send(GuestLink::Message::kInputWaiting);
            next_notice_ = std::chrono::steady_clock::now() + kWatchPeriod;
          }};
}

}  // namespace kfdctl
