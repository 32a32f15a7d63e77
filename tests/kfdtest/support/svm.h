// SPDX-License-Identifier: MIT
//
// Shared virtual memory: the program's own mappings, their attributes, and where their pages are.
#pragma once

#include <sys/mman.h>

#include "common/unique_fd.h"
#include "tests/kfdtest/support/kfd.h"

namespace kfdkit::test {

inline constexpr uint32_t kRamNode = 0;
inline constexpr size_t kHugePage = 2 * kMiB;

// A range of whole pages in this process. Like a span, it does not own them.
struct Pages {
  Pages part(size_t first_page, size_t pages) const {
    return {data + first_page * kPage, pages * kPage};
  }
  size_t count() const { return size / kPage; }
  std::span<uint32_t> dwords() const { return {reinterpret_cast<uint32_t*>(data), size / 4}; }
  uint64_t address() const { return Address(data).value; }

  void set(std::vector<HSA_SVM_ATTRIBUTE> attributes) const;
  HSA_SVM_ATTRIBUTE get(HSA_SVM_ATTR_TYPE type, uint32_t value = 0) const;
  void allow(const Gpu& gpu) const { set({{HSA_SVM_ATTR_ACCESS, gpu.node}}); }
  void prefetch(uint32_t node) const { set({{HSA_SVM_ATTR_PREFETCH_LOC, node}}); }
  void advise(int advice) const;
  void use_small_pages() const;
  void protect(int protection) const;

  // The entries of /proc/self/pagemap. Frame numbers need root.
  std::vector<uint64_t> pagemap() const;
  size_t count_in_ram() const;
  // Counts the pages whose frames lie in the GPU's device-private memory, as /proc/iomem lists it.
  size_t count_in_vram(const Gpu& gpu) const;

  std::byte* data;
  size_t size;
};

// A mapping that starts on a huge-page boundary. Inaccessible guard pages on both sides keep Linux
// from merging it with a neighbouring mapping.
class OwnPages : public Pages {
 public:
  explicit OwnPages(size_t bytes, int flags = MAP_PRIVATE | MAP_ANONYMOUS, int fd = -1);
  OwnPages(const OwnPages&) = delete;
  ~OwnPages() { munmap(reserved_.data, reserved_.size); }

 private:
  Pages reserved_;
};

// Replaces the range with a new anonymous mapping.
void replace(const Pages& pages);

// A GPU's stream of system-management events. Needs hsaKmtOpenSMI().
class EventStream {
 public:
  explicit EventStream(const Gpu& gpu);

  // This process's events of one type so far, each without its leading type, time and process id.
  std::vector<std::string> lines(HSA_EVENT_TYPE type);

 private:
  UniqueFd fd_;
  std::string text_;
};

}  // namespace kfdkit::test
