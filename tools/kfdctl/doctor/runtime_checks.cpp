// SPDX-License-Identifier: MIT
// Which GPUs a runtime accepts differs from build to build, so the installed one is asked. That
// happens in a child, because a runtime that dislikes a GPU may abort or hang.
#include <dlfcn.h>
#include <fmt/core.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <link.h>
#include <linux/kfd_sysfs.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "common/system_error.h"
#include "tools/kfdctl/doctor/checks.h"
#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/layout.h"
#include "tools/kfdctl/text.h"

namespace kfdctl {
namespace {

using enum Check::Status;

constexpr const char* kRuntimeName = "libhsa-runtime64.so.1";
constexpr unsigned kProbeSeconds = 60;

// What the child found: "thunk" and "runtime" give files, "missing" and "error" reasons, "started"
// is there once all went well, and the address of each GPU agent gives its name.
using Facts = std::map<std::string, std::string>;

#define FIND_FUNCTION(name) reinterpret_cast<decltype(&(name))>(find_symbol(#name))

class RuntimeProbe {
 public:
  explicit RuntimeProbe(int output) : output_(output) {}

  void run(bool start) {
    runtime_ = dlopen(kRuntimeName, RTLD_LAZY);
    if (runtime_)
      report("runtime", file_of(runtime_));
    else
      report("missing", dlerror());
    if (void* thunk = dlopen(kThunkName, runtime_ ? RTLD_LAZY | RTLD_NOLOAD : RTLD_LAZY))
      report("thunk", file_of(thunk));
    if (runtime_ && start)
      list_agents();
  }

  void report(std::string_view key, std::string_view value) const {
    write_all(output_, fmt::format("{} {}\n", key, value));
  }

 private:
  static std::string file_of(void* library) {
    link_map* map = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    return fs::canonical(map->l_name);
  }

  void* find_symbol(const char* name) const {
    void* symbol = dlsym(runtime_, name);
    if (!symbol)
      fail("it has no {}", name);
    return symbol;
  }

  void require(hsa_status_t status) const {
    if (status == HSA_STATUS_SUCCESS)
      return;
    const char* text = "";
    FIND_FUNCTION(hsa_status_string)(status, &text);
    std::string_view sentence = text;
    fail("status {:#x} {}", static_cast<unsigned>(status), take_until(sentence, ':'));
  }

  template <class T>
  T agent_info(hsa_agent_t agent, int attribute) const {
    T value{};
    require(
        FIND_FUNCTION(hsa_agent_get_info)(agent, static_cast<hsa_agent_info_t>(attribute), &value));
    return value;
  }

  void list_agents() const {
    require(FIND_FUNCTION(hsa_init)());
    std::vector<hsa_agent_t> agents;
    const auto collect = [](hsa_agent_t agent, void* list) {
      static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
      return HSA_STATUS_SUCCESS;
    };
    require(FIND_FUNCTION(hsa_iterate_agents)(collect, &agents));
    for (const hsa_agent_t agent : agents) {
      if (agent_info<hsa_device_type_t>(agent, HSA_AGENT_INFO_DEVICE) != HSA_DEVICE_TYPE_GPU)
        continue;
      const auto address =
          PciAddress::unpack(agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_DOMAIN),
                             agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_BDFID));
      report(address.text(), agent_info<std::array<char, 65>>(agent, HSA_AGENT_INFO_NAME).data());
    }
    report("started", "");
  }

  int output_;
  void* runtime_ = nullptr;
};

#undef FIND_FUNCTION

Facts probe_runtime(bool start) {
  Pipe pipe = make_pipe();
  const pid_t child = fork_and_run([&] {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // whatever it prints is no part of our JSON
    alarm(kProbeSeconds);
    RuntimeProbe probe(pipe.write.get());
    try {
      probe.run(start);
    } catch (const std::exception& error) {
      probe.report("error", error.what());
    }
  });
  pipe.write = {};
  const std::string text = read_all(pipe.read.get());
  int status = 0;
  kfdkit::checked(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "waitpid");

  Facts facts;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const std::string key(take_until(line, ' '));
    facts[key] = line;
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    facts["error"] = fmt::format("no answer in {} s", kProbeSeconds);
  else if (status != 0)
    facts["error"] = "it " + describe_wait_status(status);
  return facts;
}

Check explain_failed_start(Facts& facts, const Topology& visible) {
  Check check{"runtime", kProblem,
              fmt::format("{} does not start: {}", facts["runtime"], facts["error"]),
              "mend the other problems first; ROCr reports most of them as a lack of resources"};
  for (const TopologyNode& node : visible) {
    const uint64_t doorbells =
        (node.property("capability") & HSA_CAP_DOORBELL_TYPE_TOTALBITS_MASK) >>
        HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT;
    if (node.gpu_id && doorbells < HSA_CAP_DOORBELL_TYPE_2_0) {
      check.advice = fmt::format(
          "the {} at {} has doorbells of type {}, which make ROCm 7.2 fail for every GPU. Keep {} "
          "from the program, or use an older ROCm",
          node.gfx().name(), node.address().text(), doorbells, node.render_node());
    }
  }
  return check;
}

Check check_agent(const Facts& facts, const TopologyNode& node) {
  const std::string address = node.address().text();
  if (const auto agent = facts.find(address); agent != facts.end())
    return {"runtime", kOk, fmt::format("it accepts {} as {}", address, agent->second)};
  const std::string finding =
      fmt::format("it does not list the {} at {}", node.gfx().name(), address);
  if (getenv("ROCR_VISIBLE_DEVICES"))
    return {"runtime", kUnknown, finding, "try again without ROCR_VISIBLE_DEVICES"};
  return {"runtime", kProblem, finding, "install a ROCr that knows this target"};
}

}  // namespace

void check_runtime(const Topology& visible, Checks& checks) {
  Facts facts = probe_runtime(!visible.empty());
  if (facts.contains("thunk"))
    checks.push_back({"thunk", kOk, facts["thunk"]});
  else if (facts.contains("runtime"))
    checks.push_back(
        {"thunk", kNote, "the runtime loads no libhsakmt, so it has its own built in"});

  if (facts.contains("missing")) {
    checks.push_back(
        {"runtime", kProblem, "cannot load ROCr: " + facts["missing"],
         "install it (Debian: libhsa-runtime64-1), or add its folder to LD_LIBRARY_PATH"});
  } else if (facts.contains("error")) {
    checks.push_back(explain_failed_start(facts, visible));
  } else {
    checks.push_back(
        {"runtime", kOk, facts["runtime"] + (facts.contains("started") ? " starts" : " loads")});
    for (const TopologyNode& node : visible) {
      if (node.gpu_id)
        checks.push_back(check_agent(facts, node));
    }
  }
}

}  // namespace kfdctl
