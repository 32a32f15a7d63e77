// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/pty.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <tuple>
#include <utility>

#include "common/system_error.h"
#include "tools/kfdctl/guest/pollers.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

// A program turns echo off and then prints a prompt, so the host must learn of the new mode before
// it shows the prompt.
class PtyOutput final : public Source {
 public:
  PtyOutput(UniqueFd master, Pty& pty) : Source(std::move(master)), pty_(pty) {}

 private:
  ssize_t fetch(std::span<char> buffer) override {
    pty_.watch_for_new_mode();
    return Source::fetch(buffer);
  }

  Pty& pty_;
};

}  // namespace

Pty::Pty(const ProcessSpec& process, GuestLink& link)
    : link_(link), master_(open_file("/dev/ptmx", O_RDWR | O_NONBLOCK)) {
  checked(unlockpt(master_.get()), "unlockpt");
  path_ = ptsname(master_.get());
  slave_ = open_file(path_, O_RDWR | O_NONBLOCK);
  checked(fchown(slave_.get(), process.user, process.group), path_);
  adopt_mode(from_bytes<termios>(process.terminal_mode));
  handle(GuestLink::Message::kResize, process.terminal_size);
}

void Pty::adopt_mode(const termios& mode) {
  // A pseudo-terminal ignores the settings of a serial line.
  tcsetattr(slave_.get(), TCSANOW, &mode);
  checked(tcgetattr(slave_.get(), &first_mode_), "tcgetattr");
}

void Pty::connect() {
  link_.add_source(GuestLink::kTerminalOutput,
                   std::make_unique<PtyOutput>(duplicate(master_.get()), *this));
  link_.add_sink(GuestLink::kTerminalInput, std::make_unique<Sink>(duplicate(master_.get())));
}

void Pty::handle(GuestLink::Message message, const std::string& text) {
  if (message == GuestLink::Message::kResize) {
    const auto size = from_bytes<winsize>(text);
    checked(ioctl(master_.get(), TIOCSWINSZ, &size), "TIOCSWINSZ");
  } else if (message == GuestLink::Message::kInputWaiting) {
    if (!asked_ && somebody_polls_for_input({path_, "/dev/tty"}))
      ask_for_terminal();
  } else if (message == GuestLink::Message::kTerminalGiven) {
    // A job that started in the background copied the mode of the shell's line editor. Replace that
    // mode, unless the command has set its own.
    if (!mode_has_changed())
      adopt_mode(from_bytes<termios>(text));
    const std::string typed = text.substr(sizeof(termios));
    std::ignore = write(master_.get(), typed.data(), typed.size());
  } else if (message == GuestLink::Message::kTerminalTakenBack) {
    asked_ = false;
  }
}

bool Pty::mode_has_changed() const {
  termios mode{};
  return tcgetattr(slave_.get(), &mode) == 0 &&
         (mode.c_lflag != first_mode_.c_lflag || mode.c_iflag != first_mode_.c_iflag ||
          mode.c_oflag != first_mode_.c_oflag || !std::ranges::equal(mode.c_cc, first_mode_.c_cc));
}

// Linux serialises the reads of a terminal, so a non-blocking read of 0 bytes fails with EAGAIN
// exactly if another reader is waiting.
bool Pty::has_reader() const {
  char nothing = 0;
  return read(slave_.get(), &nothing, 0) < 0 && errno == EAGAIN;
}

void Pty::ask_for_terminal() {
  if (!std::exchange(asked_, true))
    link_.send(GuestLink::Message::kWantTerminal);
}

void Pty::watch_for_new_mode() {
  if (!asked_ && mode_has_changed())
    ask_for_terminal();
}

bool Pty::watch_for_demand() {
  watch_for_new_mode();
  if (!asked_ && has_reader()) {
    // Asking for the terminal stops a background job, so the output that came before must go first.
    link_.read_sources();
    ask_for_terminal();
  }
  return !asked_;
}

}  // namespace kfdctl
