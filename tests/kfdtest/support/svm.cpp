// SPDX-License-Identifier: MIT
#include "tests/kfdtest/support/svm.h"

#include <fcntl.h>

#include <algorithm>
#include <cinttypes>
#include <fstream>
#include <sstream>

#include "common/system_error.h"

namespace kfdkit::test {
namespace {

constexpr uint64_t kPresent = uint64_t{1} << 63;
constexpr uint64_t kNotPresent = uint64_t{1} << 62;
// The pagemap entry of a swapped or device-private page has 5 bits of swap type, and above them the
// frame number.
constexpr uint64_t frame_of(uint64_t entry) { return (entry & ((uint64_t{1} << 55) - 1)) >> 5; }

std::byte* map(void* address, size_t size, int protection, int flags, int fd) {
  void* data = mmap(address, size, protection, flags, fd, 0);
  checked(data == MAP_FAILED ? -1 : 0, "mmap");
  return static_cast<std::byte*>(data);
}

std::string pci_address(const Gpu& gpu) {
  const uint32_t location = gpu.properties.LocationId;
  char text[32];
  std::snprintf(text, sizeof text, "%04x:%02x:%02x.%x", gpu.properties.Domain, location >> 8,
                location >> 3 & 31, location & 7);
  return text;
}

}  // namespace

void Pages::set(std::vector<HSA_SVM_ATTRIBUTE> attributes) const {
  KFD_CHECK(hsaKmtSVMSetAttr(data, size, attributes.size(), attributes.data()));
}

HSA_SVM_ATTRIBUTE Pages::get(HSA_SVM_ATTR_TYPE type, uint32_t value) const {
  HSA_SVM_ATTRIBUTE attribute = {type, value};
  KFD_CHECK(hsaKmtSVMGetAttr(data, size, 1, &attribute));
  return attribute;
}

void Pages::advise(int advice) const { checked(madvise(data, size, advice), "madvise"); }

// A kernel without transparent huge pages refuses the advice, and needs none.
void Pages::use_small_pages() const {
  if (access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0)
    advise(MADV_NOHUGEPAGE);
}

void Pages::protect(int protection) const { checked(mprotect(data, size, protection), "mprotect"); }

std::vector<uint64_t> Pages::pagemap() const {
  const UniqueFd file(checked(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC), "pagemap"));
  std::vector<uint64_t> entries(count());
  checked(pread(file.get(), entries.data(), count() * sizeof(uint64_t),
                address() / kPage * sizeof(uint64_t)),
          "pagemap");
  return entries;
}

size_t Pages::count_in_ram() const {
  return std::ranges::count_if(pagemap(), [](uint64_t entry) { return entry & kPresent; });
}

size_t Pages::count_in_vram(const Gpu& gpu) const {
  const std::vector<uint64_t> entries = pagemap();
  std::ifstream regions("/proc/iomem");
  size_t found = 0;
  for (std::string line; std::getline(regions, line);) {
    uint64_t first = 0;
    uint64_t last = 0;
    if (!line.ends_with(pci_address(gpu)) ||
        std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64, &first, &last) != 2)
      continue;
    found += std::ranges::count_if(entries, [&](uint64_t entry) {
      return (entry & kNotPresent) && frame_of(entry) >= first / kPage &&
             frame_of(entry) <= last / kPage;
    });
  }
  return found;
}

OwnPages::OwnPages(size_t bytes, int flags, int fd) : Pages{nullptr, bytes} {
  reserved_.size = bytes + kHugePage + kPage;
  reserved_.data = map(nullptr, reserved_.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  data = map(reserved_.data + kHugePage - reserved_.address() % kHugePage, bytes,
             PROT_READ | PROT_WRITE, flags | MAP_FIXED | MAP_NORESERVE, fd);
}

void replace(const Pages& pages) {
  map(pages.data, pages.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
}

EventStream::EventStream(const Gpu& gpu) {
  int fd = -1;
  KFD_CHECK(hsaKmtOpenSMI(gpu.node, &fd));
  fd_ = UniqueFd(fd);
  const uint64_t all = HSA_SMI_EVENT_MASK_FROM_INDEX(HSA_SMI_EVENT_INDEX_MAX) - 1;
  checked(write(fd, &all, sizeof all), "choosing events");
}

std::vector<std::string> EventStream::lines(HSA_EVENT_TYPE type) {
  char buffer[kPage];
  for (ssize_t size = 0; (size = read(fd_.get(), buffer, sizeof buffer)) > 0;)
    text_.append(buffer, size);

  std::vector<std::string> found;
  std::istringstream text(text_);
  for (std::string line; std::getline(text, line);) {
    unsigned kind = 0;
    int pid = 0;
    int used = 0;
    if (std::sscanf(line.c_str(), "%x %*u -%d %n", &kind, &pid, &used) == 2 && kind == type &&
        pid == getpid())
      found.push_back(line.substr(used));
  }
  return found;
}

}  // namespace kfdkit::test
