// SPDX-License-Identifier: MIT
// Usage: thunk-probe [STAGE]...
//
// Makes every call of whichever libhsakmt the loader finds, with good and bad arguments, at each
// stage of its life, and prints a line for each: "STAGE CALL: STATUSES AND FIELDS". A call that
// crashes prints CRASH, and a new process carries on with the next.
#include "tests/thunk/probe.h"

#include <dlfcn.h>
#include <sys/wait.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "common/mapping.h"
#include "common/unique_fd.h"

namespace {

struct Step {
  std::string text;
  Case call;
  uint32_t node;
};

std::string line;

std::vector<Step> steps() {
  std::vector<Step> result;
  for (const Case& call : cases()) {
    const std::string text = call.text;
    const size_t at = text.find("node");
    // A CPU, the first GPU if there is one CPU node, and one that does not exist.
    for (const uint32_t node : {0, 1, 99}) {
      if (at != std::string::npos)
        result.push_back({std::string(text).replace(at, 4, std::to_string(node)), call, node});
    }
    if (at == std::string::npos)
      result.push_back({text, call, 0});
  }
  return result;
}

void reach(std::string_view stage) {
  HsaSystemProperties system;
  if (stage == "unopened")
    return;
  if (hsaKmtOpenKFD() != HSAKMT_STATUS_SUCCESS)
    exit(EXIT_FAILURE);
  if (stage == "opened")
    return;
  if (hsaKmtAcquireSystemProperties(&system) != HSAKMT_STATUS_SUCCESS)
    exit(EXIT_FAILURE);
  if (stage == "acquired")
    return;
  hsaKmtReleaseSystemProperties();
  if (stage == "closed")
    hsaKmtCloseKFD();
}

bool is_exported(const Case& call) {
  const std::string name = "hsaKmt" + std::string(call.text, strcspn(call.text, "("));
  return dlsym(RTLD_DEFAULT, name.c_str()) != nullptr;
}

void probe(const char* stage, const std::vector<Step>& all) {
  const kfdkit::Mapping shared(sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS);
  auto& next = *reinterpret_cast<std::atomic<size_t>*>(shared.data());
  while (next < all.size()) {
    if (kfdkit::checked(fork(), "fork") == 0) {
      for (reach(stage); next < all.size(); ++next) {
        const Step& step = all[next];
        line.clear();
        if (is_exported(step.call))
          step.call.run(step.node);
        else
          line = " ABSENT";
        dprintf(STDOUT_FILENO, "%s %s:%s\n", stage, step.text.c_str(), line.c_str());
      }
      _exit(0);
    }
    int status = 0;
    wait(&status);
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
      throw std::runtime_error(std::string("cannot reach the stage ") + stage);
    if (WIFSIGNALED(status)) {
      dprintf(STDOUT_FILENO, "%s %s: CRASH\n", stage, all[next].text.c_str());
      ++next;
    }
  }
}

}  // namespace

bool note_status(HSAKMT_STATUS status) {
  line += status == HSAKMT_STATUS_SUCCESS ? " ok" : " error" + std::to_string(int(status));
  return status == HSAKMT_STATUS_SUCCESS;
}

void note(const char* name, uint64_t value) {
  line += std::string(" ") + name + "=" + std::to_string(value);
}

void note_bytes(const char* name, const void* data, size_t size) {
  note(name, std::hash<std::string_view>()({static_cast<const char*>(data), size}));
}

int main(int argc, char** argv) try {
  std::vector<const char*> stages(argv + 1, argv + argc);
  if (stages.empty())
    stages = {"unopened", "opened", "acquired", "released", "closed"};
  const std::vector<Step> all = steps();
  for (const char* stage : stages)
    probe(stage, all);
  return 0;
} catch (const std::exception& failure) {
  fprintf(stderr, "thunk-probe: %s\n", failure.what());
  return 1;
}
