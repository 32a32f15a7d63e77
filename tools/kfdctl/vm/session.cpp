// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/session.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "tools/kfdctl/failure.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

// How long a command has to end by itself after Ctrl-C.
constexpr auto kGrace = 5s;

bool ends_the_run(int signal) { return signal != SIGUSR1 && signal != SIGUSR2; }

// Leaves out those that our caller ignores, as nohup does.
std::vector<int> signals_to_forward() {
  std::vector<int> signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  std::erase_if(signals, [](int number) {
    struct sigaction action {};
    return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
  });
  return signals;
}

void show(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Session::Session(const fs::path& qemu, Machine machine, std::chrono::seconds timeout,
                 UniqueFd log_file)
    : timeout_(timeout),
      log_file_(std::move(log_file)),
      signals_(catch_signals(signals_to_forward())),
      qemu_messages_(memory_file("")) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGTTIN, SIG_IGN);  // in the background, the terminal counts as empty
  if (timeout.count())
    deadline_ = Clock::now() + timeout;

  auto [console, guest_console] = make_socket_pair();
  auto [link, guest_link] = make_socket_pair();
  console_ = std::move(console);
  link_.emplace(std::move(link), std::bind_front(&Session::on_message, this));
  link_->add_sink(Link::Stream::kOutput, duplicate(STDOUT_FILENO));
  link_->add_sink(Link::Stream::kError, duplicate(STDERR_FILENO));
  link_->add_sink(Link::Stream::kEngineError, duplicate(STDERR_FILENO));

  machine.console = guest_console.get();
  machine.link = guest_link.get();
  qemu_.emplace(machine.command_line(qemu),
                Child::Options{.output = qemu_messages_.get(),
                               .error = qemu_messages_.get(),
                               .inherited = {machine.initramfs, machine.console, machine.link}});
}

void Session::run() {
  while (!done()) {
    std::optional<std::chrono::milliseconds> limit;
    if (deadline_)
      limit = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now());
    if (limit && *limit <= 0ms)
      break;
    link_->pump({{console_.get(), [this] { read_console(); }},  //
                 {signals_.get(), [this] { on_signal(); }}},
                limit);
  }
  qemu_->kill();
  while (console_)
    read_console();
}

bool Session::done() const { return (status_ || !link_->connected()) && link_->sinks_flushed(); }

void Session::on_message(Link::Message message, const std::string& text) {
  if (message == Link::Message::kStarted) {
    started_ = true;
    link_->add_source(Link::Stream::kInput, duplicate(STDIN_FILENO));
  } else if (message == Link::Message::kFailure) {
    failures_.push_back(text);
  } else if (message == Link::Message::kFinished) {
    status_ = std::stoi(text);
  }
}

void Session::on_signal() {
  const int number = read_signal(signals_.get());
  if (started_)
    link_->send(Link::Message::kSignal, std::to_string(number));
  if (started_ && !ends_the_run(number))
    return;
  const Clock::time_point end = Clock::now() + (started_ && !interrupted_by_ ? kGrace : 0s);
  // timeout(1) sends its signal twice, to us and to our process group, so only Ctrl-C counts
  // double.
  if (!interrupted_by_ || number == SIGINT)
    deadline_ = std::min(deadline_.value_or(end), end);
  interrupted_by_ = number;
}

void Session::read_console() {
  std::array<char, 4096> buffer;
  const ssize_t size = TEMP_FAILURE_RETRY(read(console_.get(), buffer.data(), buffer.size()));
  if (size <= 0) {
    console_ = {};
    return;
  }
  std::string text(buffer.data(), size);
  std::erase(text, '\r');
  log_.append(text);
  if (log_file_)
    write_all(log_file_.get(), text);
}

int Session::verdict() {
  if (link_->write_error())
    failures_.push_back(
        fmt::format("cannot write the command's output: {}", std::strerror(link_->write_error())));
  for (const std::string& failure : failures_)
    complain(failure);
  if (log_.ran_out_of_memory())
    complain("the guest ran out of memory and killed a process; raise --memory");

  if (!log_.report().empty()) {
    complain("the guest's kernel reported a bug:");
    show(log_.report());
    return W_EXITCODE(kExitFailure, 0);
  }
  if (!done()) {
    if (interrupted_by_)
      return W_EXITCODE(0, interrupted_by_);
    complain(fmt::format("timed out after {} s", timeout_.count()));
    return W_EXITCODE(kExitTimedOut, 0);
  }
  if (status_ && failures_.empty())
    return *status_;

  if (!status_) {
    complain(started_ ? "the guest stopped before the command ended" : "the guest did not start");
    lseek(qemu_messages_.get(), 0, SEEK_SET);
    show(read_all(qemu_messages_.get()));
  }
  if (!status_ || !started_)
    show(log_.last_lines());
  return W_EXITCODE(kExitFailure, 0);
}

}  // namespace kfdctl
