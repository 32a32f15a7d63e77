// SPDX-License-Identifier: MIT
// Ends a process whose ROCr has started on another thunk than ours. `kfdctl run --thunk ours` names
// this library in HSA_TOOLS_LIB, and every ROCr calls OnLoad() of those libraries at the end of
// hsa_init(). So the check reaches children and dlopen() too, and no program without ROCr.
//
// It is loaded into any system's ROCr, and so uses nothing but the C library.
#include <dlfcn.h>
#include <hsakmt/hsakmt.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int kExitFailure = 125;  // the status of kfdctl's own failures

const char* file_with(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) ? info.dli_fname : "";
}

// Whether that thunk is loaded, and has opened the driver.
bool is_in_use(const char* file) {
  void* library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return false;
  const auto get_version =
      reinterpret_cast<decltype(&hsaKmtGetVersion)>(dlsym(library, "hsaKmtGetVersion"));
  HsaVersionInfo version;
  const bool open = get_version && get_version(&version) == HSAKMT_STATUS_SUCCESS;
  dlclose(library);
  return open;
}

// Our thunks are in the same folder as this library.
bool ours_is_in_use(const char* name) {
  const char* self = file_with(reinterpret_cast<void*>(&is_in_use));
  const char* slash = strrchr(self, '/');
  const int folder_length = slash ? static_cast<int>(slash + 1 - self) : 0;
  char path[PATH_MAX];
  snprintf(path, sizeof(path), "%.*s%s", folder_length, self, name);
  return is_in_use(path);
}

const char* why_not_ours() {
  if (is_in_use("libhsakmt.so.1"))
    return "runs on another libhsakmt.so.1, because a run path or LD_LIBRARY_PATH hides ours";
  if (is_in_use("libdtif.so"))
    return "runs on another libdtif.so, because a run path or LD_LIBRARY_PATH hides ours";
  if (const char* dtif = getenv("HSA_ENABLE_DTIF"); !dtif || strcmp(dtif, "1") != 0)
    return "runs on its built-in thunk, and the command has changed HSA_ENABLE_DTIF";
  return "has a thunk built in and can load no other, as in ROCm 6.3 and 6.4; leave out --thunk to "
         "run on that one";
}

}  // namespace

// The arguments are ROCr's table of functions, its version, and the tools that failed to load.
extern "C" bool OnLoad(void*, uint64_t, uint64_t, const char* const*) {
  if (ours_is_in_use("libdtif.so") || ours_is_in_use("libhsakmt.so.1"))
    return true;
  fprintf(stderr, "kfdctl: --thunk ours: %s %s\n", file_with(__builtin_return_address(0)),
          why_not_ours());
  _exit(kExitFailure);
}
