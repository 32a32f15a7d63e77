// SPDX-License-Identifier: MIT
// Which GPUs a runtime accepts differs from build to build, so the installed runtime is asked. That
// happens in a child process, because a runtime may abort or hang on a GPU that it does not
// support. The child writes each fact as soon as it has it, as a line with a key and a value.
#include "tools/kfdctl/doctor/machine/runtime_probe.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <link.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/layout.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/gpu/pci_address.h"

namespace kfdctl {
namespace {

constexpr unsigned kProbeSeconds = 120;

// These two have not changed since HIP 4. Declaring them here keeps HIP's headers out of the build.
extern "C" int hipGetDeviceCount(int* count);
extern "C" int hipDeviceGetPCIBusId(char* text, int size, int device);
constexpr int kHipErrorNoDevice = 100;

#define FIND_FUNCTION(library, name) \
  reinterpret_cast<decltype(&(name))>(find_symbol(library, #name))

class Prober {
 public:
  Prober(const std::vector<fs::path>& folders, int output) : folders_(folders), output_(output) {}

  void run(bool start) {
    // HIP comes first, so that ROCr is the one that it was installed with.
    hip_ = load("libamdhip64.so", {".7", ".6", ".5", ".4", ""});
    runtime_ = load("libhsa-runtime64.so", {".1", ""});
    if (runtime_)
      report("runtime", file_of(runtime_));
    else
      report("missing", loader_error_);
    if (hip_)
      report("hip", file_of(hip_));
    if (void* thunk = dlopen(kThunkName, runtime_ ? RTLD_LAZY | RTLD_NOLOAD : RTLD_LAZY))
      report("thunk", file_of(thunk));
    if (runtime_ && start)
      list_agents();
    // ROCr 7 loads this one only as it starts, and only with HSA_ENABLE_DTIF=1.
    if (void* thunk = dlopen("libdtif.so", RTLD_LAZY | RTLD_NOLOAD))
      report("thunk", file_of(thunk));
    if (runtime_ && start && hip_)
      list_hip_devices();
  }

  void report(std::string_view key, std::string_view value) const {
    write_all(output_, fmt::format("{} {}\n", key, take_until(value, '\n')));
  }

 private:
  // Python packages have a library only under its name without a version, so that is tried last.
  void* load(std::string_view name, std::initializer_list<const char*> versions) {
    for (const fs::path& folder : folders_) {
      for (const char* version : versions) {
        const fs::path file = folder / fmt::format("{}{}", name, version);
        if (void* library = dlopen(file.c_str(), RTLD_LAZY))
          return library;
        if (folder.empty() && *version)
          loader_error_ = dlerror();
      }
    }
    return nullptr;
  }

  static std::string file_of(void* library) {
    link_map* map = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    return fs::canonical(map->l_name);
  }

  static void* find_symbol(void* library, const char* name) {
    void* symbol = dlsym(library, name);
    if (!symbol)
      fail("it has no {}", name);
    return symbol;
  }

  void require(hsa_status_t status) const {
    if (status == HSA_STATUS_SUCCESS)
      return;
    const char* text = "";
    FIND_FUNCTION(runtime_, hsa_status_string)(status, &text);
    std::string_view sentence = text;
    fail("status {:#x} {}", static_cast<unsigned>(status), take_until(sentence, ':'));
  }

  template <class T>
  T agent_info(hsa_agent_t agent, int attribute) const {
    T value{};
    require(FIND_FUNCTION(runtime_, hsa_agent_get_info)(
        agent, static_cast<hsa_agent_info_t>(attribute), &value));
    return value;
  }

  void list_agents() const {
    require(FIND_FUNCTION(runtime_, hsa_init)());
    std::vector<hsa_agent_t> agents;
    const auto collect = [](hsa_agent_t agent, void* list) {
      static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
      return HSA_STATUS_SUCCESS;
    };
    require(FIND_FUNCTION(runtime_, hsa_iterate_agents)(collect, &agents));
    for (const hsa_agent_t agent : agents) {
      if (agent_info<hsa_device_type_t>(agent, HSA_AGENT_INFO_DEVICE) != HSA_DEVICE_TYPE_GPU)
        continue;
      const auto address =
          PciAddress::unpack(agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_DOMAIN),
                             agent_info<uint32_t>(agent, HSA_AMD_AGENT_INFO_BDFID));
      report("agent",
             fmt::format("{} {}", address.text(),
                         agent_info<std::array<char, 65>>(agent, HSA_AGENT_INFO_NAME).data()));
    }
    report("started", "");
  }

  void list_hip_devices() const {
    int count = 0;
    const int error = FIND_FUNCTION(hip_, hipGetDeviceCount)(&count);
    if (error && error != kHipErrorNoDevice)
      fail("hipGetDeviceCount gives error {}", error);
    for (int device = 0; device < (error ? 0 : count); ++device) {
      std::array<char, 32> address{};
      FIND_FUNCTION(hip_, hipDeviceGetPCIBusId)(address.data(), address.size() - 1, device);
      report("device", address.data());
    }
    report("counted", "");
  }

  const std::vector<fs::path>& folders_;
  int output_;
  std::string loader_error_;
  void* runtime_ = nullptr;
  void* hip_ = nullptr;
};

#undef FIND_FUNCTION

void take_fact(std::string_view value, RuntimeProbe& probe) {
  const std::string_view key = take_until(value, ' ');
  const std::map<std::string_view, std::string*> texts{
      {"runtime", &probe.runtime_file},
      {"missing", &probe.load_error},
      {"hip", &probe.hip_file},
      {"thunk", &probe.thunk_file},
      {"error", probe.started ? &probe.hip_error : &probe.start_error}};
  if (const auto text = texts.find(key); text != texts.end())
    *text->second = value;
  if (key == "agent" || key == "device") {
    const std::string address(take_until(value, ' '));
    (key == "agent" ? probe.agents : probe.hip_devices).push_back({address, std::string(value)});
  }
  probe.started |= key == "started";
  probe.hip_answered |= key == "counted";
}

}  // namespace

RuntimeProbe probe_runtime(const std::vector<fs::path>& preferred,
                           const std::vector<fs::path>& others, bool start) {
  std::vector<fs::path> folders = preferred;
  folders.emplace_back();  // a bare name leaves the search to the loader
  folders.insert(folders.end(), others.begin(), others.end());
  Pipe pipe = make_pipe();
  const pid_t child = fork_and_run([&] {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(STDERR_FILENO, STDOUT_FILENO);  // keeps the runtime's output out of our JSON
    alarm(kProbeSeconds);
    Prober prober(folders, pipe.write.get());
    try {
      prober.run(start);
    } catch (const std::exception& error) {
      prober.report("error", error.what());
    }
  });
  pipe.write = {};
  const std::string text = read_all(pipe.read.get());
  int status = 0;
  kfdkit::checked(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "waitpid");

  RuntimeProbe probe;
  probe.asked = true;
  for (std::string_view rest = text; !rest.empty();)
    take_fact(take_until(rest, '\n'), probe);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    take_fact(fmt::format("error no answer in {} s", kProbeSeconds), probe);
  else if (status != 0)
    take_fact("error it " + describe_wait_status(status), probe);
  return probe;
}

}  // namespace kfdctl
