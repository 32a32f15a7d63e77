// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/locks.h"

#include <fcntl.h>
#include <sys/file.h>

#include "common/system_error.h"

namespace kfdctl {
namespace {

// The lock owner may later lock through its other file descriptors, so this open file gets the
// widest access possible. If the file's mode allows no second open, the handle's own descriptor is
// used.
SharedFd open_for_locking(const Handle& handle) {
  const std::string path = path_of_descriptor(handle.fd->get());
  for (const int access : {handle.node->writable() ? O_RDWR : O_RDONLY, handle.flags & O_ACCMODE}) {
    if (UniqueFd fd(open(path.c_str(), access | O_CLOEXEC)); fd)
      return std::make_shared<UniqueFd>(std::move(fd));
    if (errno == EMFILE || errno == ENFILE)
      throw std::system_error(ENOLCK, std::generic_category());
  }
  return handle.fd;
}

}  // namespace

void Locks::getlk(fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range) {
  const auto owner = owners_.find({id, file->lock_owner});
  const SharedFd& fd = owner == owners_.end() ? files_.handle(file).fd : owner->second.fd;
  range->l_pid = 0;
  kfdkit::checked(fcntl(fd->get(), F_OFD_GETLK, range), "fcntl");
  range->l_pid = 0;  // a host pid would name an unrelated process in the guest
  fuse_reply_lock(request, range);
}

void Locks::setlk(fuse_req_t request, fuse_ino_t id, fuse_file_info* file, struct flock* range,
                  int wait) {
  const Handle& handle = files_.handle(file);
  auto owner = owners_.find({id, file->lock_owner});
  if (owner == owners_.end())
    owner = owners_.insert({{id, file->lock_owner}, {open_for_locking(handle), file->fh}}).first;
  range->l_pid = 0;
  submit({request, handle.node, range->l_type == F_UNLCK, wait != 0,
          [fd = owner->second.fd, lock = *range] { return fcntl(fd->get(), F_OFD_SETLK, &lock); }});
}

void Locks::flock(fuse_req_t request, fuse_ino_t, fuse_file_info* file, int operation) {
  const Handle& handle = files_.handle(file);
  submit({request, handle.node, (operation & LOCK_UN) != 0, !(operation & LOCK_NB),
          [fd = files_.own_descriptor(file), operation] {
            return ::flock(fd->get(), operation | LOCK_NB);
          }});
}

// Any request may release a lock, if only by downgrading it, so the guest's stores are flushed
// first.
void Locks::submit(const Request& request) {
  if (cache_.has_writer(*request.node))
    cache_.refresh(*request.node, [this, request] { attempt(request); });
  else
    attempt(request);
}

void Locks::attempt(const Request& request) {
  const int error = request.attempt() < 0 ? errno : 0;
  if (request.waits && (error == EAGAIN || error == EACCES))
    waiting_.push_back(request);
  else if (error || request.unlocks)
    fuse_reply_err(request.request, error);
  else
    cache_.refresh(*request.node, [granted = request.request] { fuse_reply_err(granted, 0); });
}

std::optional<std::chrono::milliseconds> Locks::retry_waiting() {
  for (const Request& request : std::exchange(waiting_, {})) {
    if (fuse_req_interrupted(request.request))
      fuse_reply_err(request.request, EINTR);
    else
      attempt(request);
  }
  return waiting_.empty() ? std::nullopt : std::optional(std::chrono::milliseconds(2));
}

Locks::Owners::iterator Locks::remove(Owners::iterator owner) {
  struct flock everything {};
  everything.l_type = F_UNLCK;
  fcntl(owner->second.fd->get(), F_OFD_SETLK, &everything);
  return owners_.erase(owner);
}

void Locks::flush(fuse_req_t request, fuse_ino_t id, fuse_file_info* file) {
  const Handle& handle = files_.handle(file);
  cache_.prepare_access(*handle.node);
  if (const auto owner = owners_.find({id, file->lock_owner}); owner != owners_.end())
    remove(owner);
  // A network file system reports a failed write only when some descriptor is closed.
  if ((handle.flags & O_ACCMODE) != O_RDONLY)
    kfdkit::checked(close(duplicate(handle.fd->get()).release()), "close");
  fuse_reply_err(request, 0);
}

void Locks::release(fuse_req_t request, fuse_ino_t id, fuse_file_info* file) {
  cache_.prepare_access(*files_.handle(file).node);
  for (auto owner = owners_.lower_bound({id, 0}); owner != owners_.lower_bound({id + 1, 0});)
    owner = owner->second.handle == file->fh ? remove(owner) : std::next(owner);
  files_.close(file);
  fuse_reply_err(request, 0);
}

}  // namespace kfdctl
