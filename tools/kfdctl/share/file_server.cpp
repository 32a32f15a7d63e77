// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/file_server.h"

#include <linux/fuse.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <cstring>
#include <span>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/process.h"
#include "tools/kfdctl/protocol/spec.h"
#include "tools/kfdctl/share/attributes.h"
#include "tools/kfdctl/share/locks.h"
#include "tools/kfdctl/share/names.h"

namespace kfdctl {
namespace {

// The parts of the file system. All run on one thread, and none ever waits for the guest.
struct FileSystem {
  explicit FileSystem(Exports& exports)
      : nodes(exports.view),
        rights(nodes, exports.record, exports.caller_is_root),
        cache(exports.record),
        files(nodes, rights, cache, exports.record, exports.inherited),
        names(nodes, rights),
        attributes(nodes, rights, files),
        locks(files, cache) {}

  FileNodes nodes;
  Rights rights;
  GuestCache cache;
  OpenFiles files;
  Names names;
  Attributes attributes;
  Locks locks;
  bool initialized = false;
};

// Passes a request to a method of one part. The method either replies, or throws a system_error
// whose errno becomes the reply.
template <auto Part, auto Method, class... Arguments>
void dispatch(fuse_req_t request, Arguments... arguments) {
  try {
    (static_cast<FileSystem*>(fuse_req_userdata(request))->*Part.*Method)(request, arguments...);
  } catch (const std::system_error& error) {
    fuse_reply_err(request, error.code().value());
  } catch (const std::exception&) {
    fuse_reply_err(request, EIO);
  }
}

void negotiate(void*, fuse_conn_info* connection) {
  connection->want |= connection->capable & FUSE_CAP_CACHE_SYMLINKS;
  connection->max_write = GuestSpec::kLargestFileTransfer;
  connection->max_background = 64;
}

fuse_lowlevel_ops operations() {
  constexpr auto kNames = &FileSystem::names;
  constexpr auto kAttributes = &FileSystem::attributes;
  constexpr auto kFiles = &FileSystem::files;
  constexpr auto kLocks = &FileSystem::locks;

  fuse_lowlevel_ops table{};
  table.init = negotiate;
  table.lookup = dispatch<kNames, &Names::lookup>;
  table.forget = dispatch<kNames, &Names::forget>;
  table.readlink = dispatch<kNames, &Names::readlink>;
  table.mknod = dispatch<kNames, &Names::mknod>;
  table.mkdir = dispatch<kNames, &Names::mkdir>;
  table.symlink = dispatch<kNames, &Names::symlink>;
  table.link = dispatch<kNames, &Names::link>;
  table.unlink = dispatch<kNames, &Names::unlink>;
  table.rmdir = dispatch<kNames, &Names::rmdir>;
  table.rename = dispatch<kNames, &Names::rename>;
  table.opendir = dispatch<kNames, &Names::opendir>;
  table.readdir = dispatch<kNames, &Names::readdir>;
  table.fsyncdir = dispatch<kNames, &Names::fsyncdir>;
  table.releasedir = dispatch<kNames, &Names::releasedir>;
  table.getattr = dispatch<kAttributes, &Attributes::getattr>;
  table.setattr = dispatch<kAttributes, &Attributes::setattr>;
  table.access = dispatch<kAttributes, &Attributes::access>;
  table.statfs = dispatch<kAttributes, &Attributes::statfs>;
  table.getxattr = dispatch<kAttributes, &Attributes::getxattr>;
  table.listxattr = dispatch<kAttributes, &Attributes::listxattr>;
  table.setxattr = dispatch<kAttributes, &Attributes::setxattr>;
  table.removexattr = dispatch<kAttributes, &Attributes::removexattr>;
  table.open = dispatch<kFiles, &OpenFiles::open>;
  table.create = dispatch<kFiles, &OpenFiles::create>;
  table.read = dispatch<kFiles, &OpenFiles::read>;
  table.write = dispatch<kFiles, &OpenFiles::write>;
  table.fsync = dispatch<kFiles, &OpenFiles::fsync>;
  table.fallocate = dispatch<kFiles, &OpenFiles::fallocate>;
  table.getlk = dispatch<kLocks, &Locks::getlk>;
  table.setlk = dispatch<kLocks, &Locks::setlk>;
  table.flock = dispatch<kLocks, &Locks::flock>;
  table.flush = dispatch<kLocks, &Locks::flush>;
  table.release = dispatch<kLocks, &Locks::release>;
  table.retrieve_reply = dispatch<&FileSystem::cache, &GuestCache::refreshed>;
  return table;
}

// Returns 0 once the guest is gone.
ssize_t receive_request(int channel, void* buffer, size_t room, void*) {
  auto* header = static_cast<fuse_in_header*>(buffer);
  const bool whole = read_exactly(channel, header, sizeof(*header)) &&
                     header->len >= sizeof(*header) && header->len <= room &&
                     read_exactly(channel, header + 1, header->len - sizeof(*header));
  return whole ? header->len : 0;
}

ssize_t send_reply(int channel, iovec* parts, int count, void* file_system) {
  // The first reply is that to FUSE_INIT. The flag tells the guest that the host clears set-user-ID
  // bits itself; without it, the guest asks for a file's capabilities before each write. libfuse
  // has no option for this flag.
  if (!std::exchange(static_cast<FileSystem*>(file_system)->initialized, true) && count == 2)
    static_cast<fuse_init_out*>(parts[1].iov_base)->flags |= FUSE_HANDLE_KILLPRIV_V2;

  // A write is cut short if this process is stopped, so loop. After an error, the next read fails
  // too and ends the server.
  for (std::span rest(parts, count); !rest.empty();) {
    ssize_t sent = TEMP_FAILURE_RETRY(writev(channel, rest.data(), static_cast<int>(rest.size())));
    if (sent < 0)
      break;
    for (; !rest.empty() && size_t(sent) >= rest.front().iov_len; rest = rest.subspan(1))
      sent -= static_cast<ssize_t>(rest.front().iov_len);
    if (!rest.empty())
      rest.front() = {static_cast<char*>(rest.front().iov_base) + sent,
                      rest.front().iov_len - sent};
  }
  return 0;
}

void serve_files(UniqueFd channel, Exports& exports) {
  umask(0);
  FileSystem file_system(exports);
  const fuse_lowlevel_ops table = operations();
  std::string program = "kfdctl";
  std::array arguments{program.data()};
  fuse_args options = FUSE_ARGS_INIT(arguments.size(), arguments.data());
  const std::unique_ptr<fuse_session, void (*)(fuse_session*)> session(
      fuse_session_new(&options, &table, sizeof(table), &file_system), fuse_session_destroy);
  fuse_opt_free_args(&options);
  fuse_custom_io io{};
  io.read = receive_request;
  io.writev = send_reply;
  if (!session || fuse_session_custom_io(session.get(), &io, channel.get()) < 0)
    fail("libfuse does not start");
  const int fd = channel.release();  // the session closes it
  file_system.cache.connect(session.get());

  std::vector<char> buffer(GuestSpec::kLargestFileMessage);
  for (;;) {
    const auto retry = file_system.locks.retry_waiting();
    const auto poll = file_system.cache.poll_for_changes();
    if ((retry || poll) && !wait_readable(fd, retry ? *retry : *poll))
      continue;
    fuse_buf request{};
    request.mem = buffer.data();
    request.size = receive_request(fd, buffer.data(), buffer.size(), nullptr);
    if (request.size == 0)
      return;
    fuse_session_process_buf(session.get(), &request);
  }
}

}  // namespace

FileServer::FileServer(UniqueFd channel, Exports& exports)
    : channel_(std::move(channel)), thread_([this, &exports] {
        try {
          serve_files(duplicate(channel_.get()), exports);
        } catch (const std::exception& error) {
          complain(fmt::format("cannot serve the guest's files: {}", error.what()));
        }
        shutdown(channel_.get(), SHUT_RDWR);
      }) {}

void FileServer::stop() {
  if (!thread_.joinable())
    return;
  shutdown(channel_.get(), SHUT_RDWR);
  thread_.join();
}

}  // namespace kfdctl
