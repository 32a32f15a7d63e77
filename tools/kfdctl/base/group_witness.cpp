// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/group_witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>

#include "common/system_error.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {
namespace {

// The child's loop. It reads a signal number, and answers whether that signal was pending.
void bear_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  kfdkit::checked(dup2(socket, STDIN_FILENO), "dup2");
  close_range(STDIN_FILENO + 1, ~0U, 0);
  for (char number = 0; read_exactly(STDIN_FILENO, &number, 1);)
    write_all(STDIN_FILENO, take_pending_signal(number) ? "y" : "n");
}

}  // namespace

GroupWitness::GroupWitness() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  auto sockets = make_socket_pair();
  pid_ = fork_and_run([&] { bear_witness(sockets.second.get()); });
  socket_ = std::move(sockets.first);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

// Linux delivers a signal to the members of a process group from the newest to the oldest. The
// witness is newer than this process, so it has already received the signal.
bool GroupWitness::group_got(int signal) {
  const char number = static_cast<char>(signal);
  char answer = 'n';
  if (send(socket_.get(), &number, 1, MSG_NOSIGNAL) != 1)
    return false;
  // The whole group may have been stopped, and only this process continued.
  const bool stopped = !wait_readable(socket_.get(), std::chrono::seconds(1));
  if (stopped)
    kill(pid_, SIGCONT);
  return read_exactly(socket_.get(), &answer, 1) && answer == 'y' &&
         !(stopped && signal == SIGCONT);
}

}  // namespace kfdctl
