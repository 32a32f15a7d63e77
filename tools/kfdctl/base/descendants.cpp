// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/descendants.h"

#include <csignal>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

Pids find_descendants(const Pids& spared) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& [pid, folder] : numbered_entries("/proc")) {
    // "PID (NAME) STATE PARENT ...", where the name may hold any character.
    std::string stat;
    std::getline(std::ifstream(folder / "stat"), stat, '\0');
    char state = 0;
    pid_t parent = 0;
    if (std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent)
      children.emplace(parent, pid);
  }

  Pids found;
  for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
    const auto [first, end] = children.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != end; ++child) {
      if (!spared.contains(child->second) && found.insert(child->second).second)
        parents.push_back(child->second);
    }
  }
  return found;
}

void signal_and_continue(const Pids& pids, int signal) {
  for (const pid_t pid : pids) {
    kill(pid, signal);
    kill(pid, SIGCONT);
  }
}

}  // namespace kfdctl
