// SPDX-License-Identifier: MIT
// Types at an interactive shell on a pseudo-terminal. There, $RUN is `$KFDCTL run $GUEST --`, or
// plain `env` if GUEST is not set, which shows that the expected values are right.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <pty.h>
#include <sys/wait.h>

#include <csignal>

#include "common/system_error.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

class AtATerminal : public testing::Test {
 protected:
  void SetUp() override {
    const char* guest = getenv("GUEST");
    const std::string options = guest ? fmt::format("{} --timeout 300", guest) : "";
    setenv("RUN", guest ? fmt::format("{} run {} --", getenv("KFDCTL"), options).c_str() : "env",
           1);
    setenv("OPEN_SHELL",
           guest ? fmt::format("{} shell {}", getenv("KFDCTL"), options).c_str() : "sh", 1);
    setenv("PS1", "host> ", 1);
    setenv("TERM", "dumb", 1);
    setenv("HISTFILE", "", 1);

    int master = -1;
    const winsize size{40, 120, 0, 0};
    shell_ = kfdkit::checked(forkpty(&master, nullptr, nullptr, &size), "forkpty");
    if (shell_ == 0) {
      for (int number = 1; number < NSIG; ++number)
        signal(number, SIG_DFL);
      execlp("bash", "bash", "--norc", "--noediting", "-i", nullptr);
      _exit(EXIT_FAILURE);
    }
    master_ = UniqueFd(master);
    await("host> ");
  }

  void TearDown() override {
    master_ = {};  // hangs up, which ends the shell and its jobs
    waitpid(shell_, nullptr, 0);
  }

  void type(const std::string& keys) { write_all(master_.get(), keys); }

  // Types a line, and skips its echo.
  void enter(const std::string& line) {
    type(line + '\n');
    await(line + "\r\n");
  }

  // Returns what was shown before the text.
  std::string await(const std::string& text) {
    while (screen_.find(text) == std::string::npos) {
      std::array<char, 4096> buffer;
      if (!wait_readable(master_.get(), 180s))
        throw std::runtime_error(fmt::format("waited for '{}', and saw:\n{}", text, screen_));
      screen_.append(buffer.data(),
                     kfdkit::checked(read(master_.get(), buffer.data(), buffer.size()), screen_));
    }
    std::string before = screen_.substr(0, screen_.find(text));
    screen_.erase(0, before.size() + text.size());
    return before;
  }

  tcflag_t local_mode() const {
    termios mode{};
    tcgetattr(master_.get(), &mode);
    return mode.c_lflag;
  }

  pid_t shell_ = -1;
  UniqueFd master_;
  std::string screen_;
};

TEST_F(AtATerminal, TheCommandHasOneOfTheSameSizeAndSeesItChange) {
  enter(R"($RUN sh -c 'trap "stty size; exit" WINCH; test -t 0 -a -t 1 -a -t 2 && )"
        R"(echo size >/dev/tty; stty size; while sleep 0.1; do :; done')");
  await("size\r\n40 120\r\n");
  const winsize size{50, 90, 0, 0};
  ioctl(master_.get(), TIOCSWINSZ, &size);
  EXPECT_EQ(await("host> "), "50 90\r\n");
}

TEST_F(AtATerminal, PromptsWorkWithAndWithoutEcho) {
  const tcflag_t before = local_mode();
  enter(R"($RUN bash -c 'read -sp "secret: " a; read -p "name: " b; echo "$a,$b"; cat' | cat)");
  await("secret: ");
  type("hidden\n");
  EXPECT_EQ(await("name: "), "");
  type("shown\n");
  EXPECT_EQ(await("hidden,shown\r\n"), "shown\r\n");
  type("\x04");
  await("host> ");
  EXPECT_EQ(local_mode(), before);
}

TEST_F(AtATerminal, WhatTheCommandDoesNotReadIsLeftForTheShell) {
  type("$RUN sh -c 'sleep 1; echo $((40 + 1))'\necho $((40 + 2))\n");
  await("41\r\n");
  EXPECT_EQ(await("42\r\n"), "host> ");
}

TEST_F(AtATerminal, ACommandThatPollsGetsWhatWasTypedAheadWithItsEnd) {
  type("$RUN bash -c 'read -t 200 a; echo \"<$a,$(cat)>\"'\none\ntwo\n\x04");
  await("<one,two>\r\n");
  EXPECT_EQ(await("host> "), "");
}

TEST_F(AtATerminal, CtrlCIsForTheCommandToHandle) {
  enter(R"($RUN sh -c 'trap go=1 INT; echo ready; until [ "$go" ]; do sleep 0.1; done; )"
        R"(trap - INT; echo caught; read -p "next: " line; exec cat')");
  await("ready\r\n");
  type("\x03");
  await("caught\r\nnext: ");
  type("\nagain\n");
  await("again\r\nagain\r\n");
  type("\x03");
  await("host> ");
  enter("echo $?");
  EXPECT_EQ(await("host> "), "130\r\n");
}

TEST_F(AtATerminal, CtrlZStopsTheJobAndFgGoesOn) {
  const tcflag_t before = local_mode();
  enter(R"($RUN sh -c 'echo ready; while read line; do echo "<$line>"; done'; :)");
  await("ready\r\n");
  for (const std::string line : {"one", "two"}) {
    type(line + '\n');
    await('<' + line + ">\r\n");
    type("\x1a");
    await("Stopped");
    await("host> ");
    EXPECT_EQ(local_mode(), before);
    enter("fg");
  }
  type("\x04");
  await("host> ");
}

TEST_F(AtATerminal, AJobInTheBackgroundRunsUntilItReads) {
  enter(R"(set -b; $RUN sh -c 'echo ready; read line; echo "<$line>"' &)");
  await("ready\r\n");
  await("Stopped");
  enter("fg");
  type("typed\n");
  await("<typed>\r\n");
}

TEST_F(AtATerminal, AJobInTheBackgroundShowsAllThatItWroteBeforeItStops) {
  enter(R"(set -b; $RUN bash -c 'printf %12000s%s "" end; read line' &)");
  EXPECT_NE(await("Stopped").find("  end"), std::string::npos);
  enter("fg");
  type("\n");
  await("host> ");
}

TEST_F(AtATerminal, AJobThatStartedBesideALineEditorGetsTheModeOfTheForeground) {
  enter("set -o emacs -b");
  type(R"((sleep 1; exec $RUN sh -c 'read line; echo "<$line>"') &)"
       "\n");
  await("Stopped");
  type("fg\n");
  await("\"' )\r\n");
  type("typed\r");
  await("<typed>\r\n");
}

TEST_F(AtATerminal, CtrlCEndsTheCallingScriptToo) {
  enter(R"(bash -c '$RUN sh -c "echo ready; exec cat"; echo went on')");
  await("ready\r\n");
  type("again\n");
  await("again\r\nagain\r\n");
  type("\x03");
  EXPECT_EQ(await("host> ").find("went on"), std::string::npos);
}

TEST_F(AtATerminal, TheEndOfTheCommandDoesNotHangUpOnWhatItLeftBehind) {
  enter(R"($RUN bash -c 'echo ready; exec > >(sort -n | tail -n 1); seq 20000'; sleep 1)");
  await("ready\r\n");
  EXPECT_EQ(await("host> "), "20000\r\n");
}

TEST_F(AtATerminal, TheShellControlsJobsOfItsOwn) {
  enter("SHELL=/bin/sh PS1='inner> ' $OPEN_SHELL");
  await("inner> ");
  type("sh -c 'echo $((40 + 2)); exec sleep 1000'\n");
  await("42\r\n");
  type("\x1a");
  await("Stopped");
  await("inner> ");
  type("kill -KILL %1; wait; exec sh -c 'exit 7'\n");
  await("host> ");
  enter("echo $?");
  EXPECT_EQ(await("host> "), "7\r\n");
}

}  // namespace
}  // namespace kfdctl
