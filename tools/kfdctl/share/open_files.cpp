// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/open_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/uio.h>

#include <algorithm>

#include "common/system_error.h"
#include "tools/kfdctl/share/names.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

// Linux adds this flag when it opens a program to run it.
constexpr int kOpenToExecute = 0x20;

// O_APPEND is left out because fcntl() can change it, so each write request carries it. O_DIRECT is
// left out because it would need aligned buffers.
int flags_on_host(int flags) {
  return (flags & (O_ACCMODE | O_TRUNC | O_EXCL | O_SYNC | O_DSYNC)) | O_CLOEXEC | O_NOCTTY;
}

// Files in /proc and /sys report a false size, at which the guest's page cache would end a read.
bool size_is_made_up(int fd) {
  struct statfs system {};
  return fstatfs(fd, &system) == 0 &&
         (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

bool may_map_for_writing(const Handle& handle) {
  return handle.cached && (handle.flags & O_ACCMODE) == O_RDWR;
}

}  // namespace

OpenFiles::OpenFiles(FileNodes& nodes, Rights& rights, GuestCache& cache, FileRecord& record,
                     std::map<const View*, InheritedFile>& inherited)
    : nodes_(nodes), rights_(rights), cache_(cache), record_(record), inherited_(inherited) {}

void OpenFiles::add_handle(Handle handle, fuse_file_info* file) {
  FileNode& node = *handle.node;
  // The page cache would split an append at page boundaries, and keep it at the wrong offset.
  if ((handle.flags & O_APPEND) || (handle.inherited && handle.inherited->shares_offset))
    handle.cached = false;
  if (handle.inherited && size_is_made_up(handle.fd->get()))
    handle.cached = false;
  if (std::ranges::none_of(node.descriptors,
                           [&](const auto& fd) { return fd.lock() == handle.fd; }))
    node.descriptors.push_back(handle.fd);
  if (PageCopies* copies = cache_.prepare_access(node); copies && (handle.flags & O_TRUNC))
    copies->drop();

  file->direct_io = !handle.cached;
  file->keep_cache = cache_is_current(node) && !may_map_for_writing(handle);
  file->noflush = !node.writable();
  file->fh = next_handle_++;
  if (may_map_for_writing(handle))
    cache_.add_writer(node, handle.fd);
  handles_.emplace(file->fh, std::move(handle));
}

// Whether the file is unchanged since the guest last opened it. Timestamps are coarse, so a recent
// ctime does not rule out a further change.
bool OpenFiles::cache_is_current(FileNode& node) {
  constexpr int64_t kSettledSeconds = 2;

  nodes_.update(node);
  const statx_timestamp& time = node.attributes.stx_ctime;
  const std::optional<std::pair<int64_t, uint32_t>> last = node.opened_version;
  node.opened_version.reset();
  if (time.tv_sec + kSettledSeconds < std::time(nullptr))
    node.opened_version = {time.tv_sec, time.tv_nsec};
  return last && last == node.opened_version;
}

void OpenFiles::note_code(const Handle& handle) {
  constexpr size_t kMostFiles = 1000;

  const bool is_program = handle.flags & kOpenToExecute;
  std::set<fs::path>& files = is_program ? record_.programs : record_.libraries;
  if ((is_program || handle.node->name.find(".so") != std::string::npos) &&
      files.size() < kMostFiles)
    files.insert(fs::read_symlink(path_of_descriptor(handle.fd->get())));
}

void OpenFiles::open(fuse_req_t request, fuse_ino_t id, fuse_file_info* file) {
  Handle handle{.node = &nodes_.at(id), .fd = nullptr, .flags = file->flags};
  FileNode& node = *handle.node;
  const auto inherited = inherited_.find(node.view);
  if (inherited != inherited_.end() && handed_over_.insert(node.view).second) {
    handle.inherited = &inherited->second;
    handle.fd = std::make_shared<UniqueFd>(duplicate(handle.inherited->fd));
  } else {
    const SharedFd path = nodes_.open(node);
    const ActAsRequester requester(request);
    if ((file->flags & O_ACCMODE) != O_RDONLY || (file->flags & O_TRUNC))
      rights_.require_writable(node);
    handle.fd = std::make_shared<UniqueFd>(checked(
        ::open(path_of_descriptor(path->get()).c_str(), flags_on_host(file->flags)), "open"));
    handle.borrows_fd = !node.writable();
    if (handle.borrows_fd && node.for_readers.expired())
      node.for_readers = handle.fd;
    else if (handle.borrows_fd)
      handle.fd = node.for_readers.lock();  // the open was only to check the requester's rights
  }
  note_code(handle);
  add_handle(std::move(handle), file);
  fuse_reply_open(request, file);
}

void OpenFiles::create(fuse_req_t request, fuse_ino_t folder, const char* name, mode_t mode,
                       fuse_file_info* file) {
  FileNode& parent = nodes_.at(folder);
  const std::string host_name = nodes_.name_on_host(parent, name);
  SharedFd fd;
  {
    const ActAsRequester requester(request);
    rights_.require_writable(parent, name);
    // If the host has put a link there meanwhile, or a FIFO, neither must be opened.
    const int flags = flags_on_host(file->flags) | O_CREAT | O_NOFOLLOW | O_NONBLOCK;
    fd = std::make_shared<UniqueFd>(
        checked(openat(nodes_.open(parent)->get(), host_name.c_str(), flags, mode), "create"));
  }
  FileNode& node = nodes_.adopt(parent, host_name, fd);
  add_handle({.node = &node, .fd = fd, .flags = file->flags}, file);
  const fuse_entry_param entry = describe_entry(node, rights_);
  fuse_reply_create(request, &entry, file);
}

const SharedFd& OpenFiles::own_descriptor(const fuse_file_info* file) {
  Handle& owner = handle(file);
  if (owner.borrows_fd) {
    owner.fd = std::make_shared<UniqueFd>(open_file(path_of_descriptor(owner.fd->get()), O_RDONLY));
    owner.node->descriptors.push_back(owner.fd);
    owner.borrows_fd = false;
  }
  return owner.fd;
}

void OpenFiles::close(const fuse_file_info* file) {
  const Handle& closed = handle(file);
  cache_.remove_writer(*closed.node, closed.fd);
  handles_.erase(file->fh);
}

void OpenFiles::read(fuse_req_t request, fuse_ino_t, size_t size, off_t offset,
                     fuse_file_info* file) {
  const Handle& from = handle(file);
  PageCopies* copies = cache_.prepare_access(*from.node);
  buffer_.resize(std::max(buffer_.size(), size));
  // The guest treats a short reply as the end of the file.
  size_t done = 0;
  for (ssize_t part = 1; part > 0 && done < size; done += part)
    part = checked(pread(from.fd->get(), &buffer_[done], size - done, offset + done), "read");

  if (copies && from.cached && !(file->flags & O_DIRECT))
    copies->note_read(offset, size, {buffer_.data(), done});
  else if (copies)
    copies->drop(offset, size);
  fuse_reply_buf(request, buffer_.data(), done);
}

ssize_t OpenFiles::write_through(Handle& to, std::string_view data, off_t offset, int flags) {
  const int fd = to.fd->get();
  const iovec bytes{const_cast<char*>(data.data()), data.size()};
  InheritedFile* shared = to.inherited && to.inherited->shares_offset ? to.inherited : nullptr;
  const int append = flags & O_APPEND ? RWF_APPEND : 0;
  if (!shared)
    return checked(pwritev2(fd, &bytes, 1, offset, append), "write");

  // The guest does not see other processes move the shared offset, so seek only if the guest did.
  if (offset != shared->offset && !append)
    checked(lseek(fd, offset, SEEK_SET), "lseek");
  shared->offset = offset;
  const ssize_t size = checked(pwritev2(fd, &bytes, 1, -1, append), "write");
  shared->offset += size;
  return size;
}

void OpenFiles::write(fuse_req_t request, fuse_ino_t, const char* data, size_t size, off_t offset,
                      fuse_file_info* file) {
  Handle& to = handle(file);
  if (file->writepage) {
    cache_.write_back(*to.node, offset, {data, size});
  } else {
    PageCopies* copies = cache_.prepare_access(*to.node);
    const size_t written = write_through(to, {data, size}, offset, file->flags);
    if (copies && !to.cached)
      return cache_.note_uncached_write(*to.node, offset, written,
                                        [=] { fuse_reply_write(request, written); });
    if (copies && written == size && !(file->flags & O_DIRECT))
      copies->note_write(offset, {data, size});
    else if (copies)
      copies->drop(offset, size);
    size = written;
  }
  fuse_reply_write(request, size);
}

void OpenFiles::fsync(fuse_req_t request, fuse_ino_t, int only_data, fuse_file_info* file) {
  const Handle& target = handle(file);
  cache_.prepare_access(*target.node);
  checked((only_data ? ::fdatasync : ::fsync)(target.fd->get()), "fsync");
  fuse_reply_err(request, 0);
}

void OpenFiles::fallocate(fuse_req_t request, fuse_ino_t, int mode, off_t offset, off_t size,
                          fuse_file_info* file) {
  const Handle& target = handle(file);
  if (PageCopies* copies = cache_.prepare_access(*target.node); copies && mode != 0)
    copies->drop(offset, size);
  checked(::fallocate(target.fd->get(), mode, offset, size), "fallocate");
  fuse_reply_err(request, 0);
}

void OpenFiles::truncate(FileNode& node, off_t size, const fuse_file_info* file) {
  if (PageCopies* copies = cache_.prepare_access(node))
    copies->drop(size);
  checked(file ? ftruncate(handle(file).fd->get(), size)
               : ::truncate(path_of_descriptor(nodes_.open(node)->get()).c_str(), size),
          "truncate");
}

}  // namespace kfdctl
