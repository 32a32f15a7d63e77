// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/guest_cache.h"

#include <fmt/core.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstring>
#include <ranges>

namespace kfdctl {
namespace {

// Returns an errno.
int write_at(int fd, uint64_t offset, std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = pwrite(fd, data.data(), data.size(), static_cast<off_t>(offset));
    if (size < 0)
      return errno;
    offset += size;
    data.remove_prefix(size);
  }
  return 0;
}

}  // namespace

void GuestCache::add_writer(const FileNode& node, const SharedFd& fd) {
  File& file = files_[node.id];
  file.path = node.guest_path();
  file.writers.push_back(fd);
}

void GuestCache::remove_writer(const FileNode& node, const SharedFd& fd) {
  const auto file = files_.find(node.id);
  if (file == files_.end())
    return;
  apply_held_back(file->second);
  std::erase(file->second.writers, fd);
  if (file->second.writers.empty())
    files_.erase(file);
}

PageCopies* GuestCache::prepare_access(const FileNode& node) {
  const auto file = files_.find(node.id);
  if (file == files_.end())
    return nullptr;
  apply_held_back(file->second);
  return &file->second.copies;
}

void GuestCache::hold_back(File& file, uint64_t offset, std::string_view data) {
  for (PageCopies::Change& change : file.copies.take_changes(offset, data)) {
    file.held_bytes += change.bytes.size();
    file.held_back.push_back(std::move(change));
  }
}

// Writes the deferred changes to the host's file, and returns an errno. The order of the guest's
// stores is unknown. Programs that publish data to lock-free readers store a header last, and keep
// it in front of the data, so the changes are written from the end of the file to its start.
int GuestCache::apply_held_back(File& file) {
  int error = 0;
  for (auto change = file.held_back.rbegin(); change != file.held_back.rend(); ++change) {
    if (const int failed = write_at(file.writers.front()->get(), change->offset, change->bytes))
      error = failed;
  }
  file.held_back.clear();
  file.held_bytes = 0;
  // The program's store cannot fail any more, so the error is reported at the end of the run.
  if (error && record_.first_loss.empty())
    record_.first_loss = fmt::format("{}: {}", file.path.native(), std::strerror(error));
  return error;
}

void GuestCache::write_back(const FileNode& node, uint64_t offset, std::string_view data) {
  const auto found = files_.find(node.id);
  if (found == files_.end())
    throw std::system_error(EBADF, std::generic_category());
  File& file = found->second;
  if (!file.held_back.empty() &&
      offset < file.held_back.back().offset + file.held_back.back().bytes.size())
    apply_held_back(file);
  const auto index_of = [&](uint64_t at) {
    return std::clamp(at, offset, offset + data.size()) - offset;
  };
  const size_t after_unseen = index_of(file.unseen_end);
  hold_back(file, offset, data.substr(0, index_of(file.unseen_start)));
  hold_back(file, offset + after_unseen, data.substr(after_unseen));
  // During a refresh the pages arrive one at a time in ascending order. Defer them until it is
  // done, so that they can be written in reverse.
  if (file.refreshes > 0 && file.held_bytes < PageCopies::kLimit)
    return;
  if (const int error = apply_held_back(file))
    throw std::system_error(error, std::generic_category());
}

// Linux 6.1 keeps the cached pages that an uncached write covers. Later kernels drop them before
// the write, but another thread can fault them in again at once.
void GuestCache::note_uncached_write(const FileNode& node, uint64_t offset, size_t size,
                                     std::function<void()> done) {
  File& file = files_.at(node.id);
  file.unseen_start = offset;
  file.unseen_end = offset + size;
  const auto finish = [this, id = node.id, done = std::move(done)] {
    if (const auto found = files_.find(id); found != files_.end())
      found->second.unseen_start = found->second.unseen_end = 0;
    done();
  };
  refresh(node, finish, static_cast<off_t>(offset));
}

// FUSE notifications get no reply, except the one that retrieves cached data. The guest handles
// notifications in order, so the reply to a retrieval of 0 bytes shows that the invalidation is
// done.
void GuestCache::refresh(const FileNode& node, std::function<void()> done, off_t from) {
  const auto file = files_.find(node.id);
  if (file != files_.end())
    ++file->second.refreshes;
  refreshes_.push_back(std::move(done));
  fuse_lowlevel_notify_inval_inode(session_, node.id, from, 0);
  fuse_lowlevel_notify_retrieve(session_, node.id, 0, 0, &refreshes_.back());
}

void GuestCache::refreshed(fuse_req_t request, void* cookie, fuse_ino_t id, off_t, fuse_bufvec*) {
  fuse_reply_none(request);
  if (const auto file = files_.find(id); file != files_.end() && file->second.refreshes > 0) {
    --file->second.refreshes;
    apply_held_back(file->second);
  }
  const auto entry = std::ranges::find_if(refreshes_, [&](auto& done) { return &done == cookie; });
  const std::function<void()> done = std::move(*entry);
  refreshes_.erase(entry);
  done();
}

std::optional<std::chrono::milliseconds> GuestCache::poll_for_changes() {
  using namespace std::chrono;
  constexpr auto kShortestPause = 100ms;
  constexpr int kPausePerWork = 50;

  if (files_.empty())
    return std::nullopt;
  if (const auto start = steady_clock::now(); start >= next_poll_) {
    for (auto& [id, file] : files_) {
      if (file.refreshes == 0 && file.copies.outdated(file.writers.front()->get()))
        fuse_lowlevel_notify_inval_inode(session_, id, 0, PageCopies::kLimit);
    }
    const auto end = steady_clock::now();
    next_poll_ = end + kShortestPause + kPausePerWork * (end - start);
  }
  return std::max(ceil<milliseconds>(next_poll_ - steady_clock::now()), 0ms);
}

}  // namespace kfdctl
