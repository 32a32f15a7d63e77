// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/page_copies.h"

#include <unistd.h>

#include <algorithm>

namespace kfdctl {
namespace {

// Calls `visit(page, offset in the page, bytes)` for the part of the data in each page that may
// have a copy. Returns the rest.
template <class Visit>
std::string_view for_each_page(uint64_t offset, std::string_view data, Visit visit) {
  while (!data.empty() && offset < PageCopies::kLimit) {
    const size_t within = offset % PageCopies::kPage;
    const std::string_view part = data.substr(0, PageCopies::kPage - within);
    visit(offset - within, within, part);
    offset += part.size();
    data.remove_prefix(part.size());
  }
  return data;
}

}  // namespace

void PageCopies::note_read(uint64_t offset, size_t size, std::string_view data) {
  drop(offset, size);
  for_each_page(offset, data, [this](uint64_t page, size_t within, std::string_view part) {
    if (within == 0)
      (pages_[page] = part).resize(kPage);
  });
}

void PageCopies::note_write(uint64_t offset, std::string_view data) {
  for_each_page(offset, data, [this](uint64_t page, size_t within, std::string_view part) {
    if (part.size() == kPage)
      pages_[page] = part;
    else if (const auto copy = pages_.find(page); copy != pages_.end())
      copy->second.replace(within, part.size(), part);
  });
}

void PageCopies::drop(uint64_t offset, uint64_t size) {
  pages_.erase(pages_.lower_bound(offset - offset % kPage), pages_.lower_bound(offset + size));
}

std::vector<PageCopies::Change> PageCopies::take_changes(uint64_t offset, std::string_view data) {
  std::vector<Change> changes;
  const auto add = [&](uint64_t at, std::string_view bytes) {
    if (!changes.empty() && changes.back().offset + changes.back().bytes.size() == at)
      changes.back().bytes += bytes;
    else if (!bytes.empty())
      changes.push_back({at, std::string(bytes)});
  };
  const std::string_view rest =
      for_each_page(offset, data, [&](uint64_t page, size_t within, std::string_view part) {
        const auto copy = pages_.find(page);
        if (copy == pages_.end())
          return add(page + within, part);
        const char* old = copy->second.data() + within;
        for (size_t start = 0, end = 0; start < part.size(); start = end + 1) {
          for (end = start; end < part.size() && part[end] != old[end];)
            ++end;
          add(page + within + start, part.substr(start, end - start));
        }
      });
  add(offset + data.size() - rest.size(), rest);
  note_write(offset, data);
  return changes;
}

bool PageCopies::outdated(int fd) const {
  return std::any_of(pages_.begin(), pages_.end(), [fd](const auto& copy) {
    std::string page(kPage, '\0');
    return pread(fd, page.data(), kPage, static_cast<off_t>(copy.first)) > 0 && page != copy.second;
  });
}

}  // namespace kfdctl
