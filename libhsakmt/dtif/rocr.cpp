// SPDX-License-Identifier: MIT
#include "libhsakmt/dtif/rocr.h"

#include <dlfcn.h>
#include <link.h>

#include <memory>

#include "libhsakmt/base/address.h"
#include "libhsakmt/base/error.h"

namespace hsakmt {
namespace {

// ROCr 7.0 to 7.2 all call themselves 1.18. What tells them apart is the version of AMD's
// extensions to HSA, which is 1.11 in 7.0 and 1.15 in 7.2.
constexpr uint16_t kExtensionMajor = 1;
constexpr uint16_t kOldestExtensionMinor = 11;
constexpr uint16_t kNewestExtensionMinor = 15;

// HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR and _MINOR in ROCr's hsa.h.
constexpr int kAskForMajor = 0x207;
constexpr int kAskForMinor = 0x208;

// ROCr counts as initialised while it starts, so it already answers this query.
void require_known_version(const char* path) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(path, RTLD_LAZY | RTLD_NOLOAD),
                                                      dlclose);
  const auto get_info = reinterpret_cast<int (*)(int, void*)>(
      library ? dlsym(library.get(), "hsa_system_get_info") : nullptr);
  uint16_t major = 0;
  uint16_t minor = 0;
  if (!get_info || get_info(kAskForMajor, &major) != 0 || get_info(kAskForMinor, &minor) != 0) {
    fail(HSAKMT_STATUS_DRIVER_MISMATCH,
         "libdtif.so serves only ROCr's shared library, and %s does not give its version", path);
  }
  if (major != kExtensionMajor || minor < kOldestExtensionMinor || minor > kNewestExtensionMinor) {
    fail(HSAKMT_STATUS_DRIVER_MISMATCH,
         "libdtif.so serves ROCr 7.0 to 7.2, whose interface is %u.%u to %u.%u, and that of %s is "
         "%u.%u; unset HSA_ENABLE_DTIF to run it on its own thunk",
         kExtensionMajor, kOldestExtensionMinor, kExtensionMajor, kNewestExtensionMinor, path,
         major, minor);
  }
}

// The part of a library's writable segment that its file does not fill.
std::span<volatile uint8_t> zeroed_part_of(const link_map& library) {
  struct Search {
    uint64_t base;
    std::span<volatile uint8_t> found;
  } search{library.l_addr, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        auto& [base, found] = *static_cast<Search*>(data);
        if (object->dlpi_addr != base)
          return 0;
        for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type == PT_LOAD && segment.p_flags & PF_W) {
            found = {pointer_to<volatile uint8_t>(base + segment.p_vaddr + segment.p_filesz),
                     segment.p_memsz - segment.p_filesz};
          }
        }
        return 1;
      },
      &search);
  return search.found;
}

}  // namespace

std::span<volatile uint8_t> variables_of_supported_rocr(const void* code) {
  Dl_info info{};
  void* library = nullptr;
  if (!dladdr1(code, &info, &library, RTLD_DL_LINKMAP))
    fail(HSAKMT_STATUS_DRIVER_MISMATCH, "libdtif.so serves only ROCr, and its caller is unknown");
  require_known_version(info.dli_fname);
  return zeroed_part_of(*static_cast<const link_map*>(library));
}

}  // namespace hsakmt
