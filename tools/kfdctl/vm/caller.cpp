// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/caller.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>

#include <csignal>
#include <sstream>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/share/nodes.h"

namespace kfdctl {
namespace {

using kfdkit::checked;
using Kind = DescriptorSpec::Kind;

// Returns the caller's resource limits, which the guest applies to the command, and then adjusts
// this process's soft limits so that they do not restrict the guest as a whole.
std::vector<std::array<uint64_t, 2>> take_limits() {
  constexpr rlim_t kUsualStack = 8 << 20;

  std::vector<std::array<uint64_t, 2>> limits;
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    rlimit limit{};
    checked(getrlimit(resource, &limit), "getrlimit");
    limits.push_back({limit.rlim_cur, limit.rlim_max});
    if (resource == RLIMIT_CORE)
      limit.rlim_cur = 0;  // a guest's core file would hold all of its memory
    else if (resource == RLIMIT_STACK)
      limit.rlim_cur = std::min(kUsualStack, limit.rlim_max);
    else
      limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
  return limits;
}

std::vector<int> ignored_signals() {
  std::vector<int> signals;
  for (int number = 1; number < NSIG; ++number) {
    if (struct sigaction action{};
        sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      signals.push_back(number);
  }
  return signals;
}

bool is_stream_socket(int fd) {
  int type = 0;
  int listens = 0;
  socklen_t size = sizeof(int);
  return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM &&
         getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && !listens;
}

// The standard streams each have one direction, whatever their descriptors allow.
std::optional<Kind> kind_of_stream(int fd, const struct stat& status, int access) {
  if (fd <= STDERR_FILENO)
    return fd == STDIN_FILENO ? Kind::kInput : Kind::kOutput;
  if (!S_ISFIFO(status.st_mode) && !is_stream_socket(fd))
    return std::nullopt;
  if (access == O_RDWR)
    return Kind::kSocket;
  return access == O_RDONLY ? Kind::kInput : Kind::kOutput;
}

// Whether two descriptors refer to one open file, as after 2>&1, and so share their offset and
// flags. Containers forbid kcmp(2), so this toggles O_NONBLOCK, which has no effect on a regular
// file, on the first and checks whether the second follows.
bool are_one_open_file(int first, int second) {
  const int flags = fcntl(first, F_GETFL);
  if (fcntl(second, F_GETFL) != flags || fcntl(first, F_SETFL, flags ^ O_NONBLOCK) < 0)
    return false;
  const bool followed = fcntl(second, F_GETFL) != flags;
  fcntl(first, F_SETFL, flags);
  return followed;
}

// Takes ownership of an inherited descriptor. Standard input and output are replaced by /dev/null,
// and standard error stays open for kfdctl's messages.
UniqueFd take_descriptor(int fd) {
  if (fd > STDERR_FILENO)
    return UniqueFd(fd);
  UniqueFd taken = duplicate(fd);
  if (fd != STDERR_FILENO)
    checked(dup3(open_file("/dev/null", O_RDWR).get(), fd, O_CLOEXEC), "dup3");
  return taken;
}

std::unique_ptr<Source> make_input(UniqueFd fd) {
  const mode_t mode = status_of(fd.get()).st_mode;
  if (S_ISFIFO(mode) || S_ISSOCK(mode))
    return std::make_unique<PeekingSource>(std::move(fd));
  return std::make_unique<Source>(std::move(fd));
}

}  // namespace

Caller::Caller(bool as_root) {
  describe_identity(as_root);
  process_.folder = fs::current_path();
  process_.umask = umask(0);
  umask(process_.umask);
  process_.limits = take_limits();
  process_.ignored_signals = ignored_signals();
  if (terminal_)
    terminal_->describe(process_);
  // Every descriptor that kfdctl opens is close-on-exec, so all others are inherited.
  for (const auto& [fd, path] : numbered_entries("/proc/self/fd")) {
    if (fcntl(static_cast<int>(fd), F_GETFD) == 0)
      describe_descriptor(static_cast<int>(fd));
  }
}

void Caller::describe_identity(bool as_root) {
  process_.groups.resize(checked(getgroups(0, nullptr), "getgroups"));
  checked(getgroups(static_cast<int>(process_.groups.size()), process_.groups.data()), "getgroups");
  process_.user = as_root ? 0 : geteuid();
  process_.group = as_root ? 0 : getegid();
}

// Finds an earlier descriptor for the same pipe or open file. Sharing one pipe in the guest keeps
// standard output and error in order, and sharing one open file keeps their offset common.
std::optional<size_t> Caller::find_twin(int fd, Kind kind) const {
  const struct stat status = status_of(fd);
  for (size_t i = 0; i < process_.descriptors.size(); ++i) {
    const struct stat other = status_of(process_.descriptors[i].number);
    if (process_.descriptors[i].kind == kind && other.st_dev == status.st_dev &&
        other.st_ino == status.st_ino &&
        (kind != Kind::kFile || are_one_open_file(process_.descriptors[i].number, fd)))
      return i;
  }
  return std::nullopt;
}

void Caller::describe_descriptor(int fd) {
  const struct stat status = status_of(fd);
  DescriptorSpec spec{.number = fd, .flags = fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_PATH)};
  const fs::path path = fs::read_symlink(path_of_descriptor(fd));
  if (terminal_ && terminal_->is_behind(fd)) {
    spec.kind = Kind::kTerminal;
  } else if ((S_ISDIR(status.st_mode) || (spec.flags & O_PATH)) && status.st_nlink != 0) {
    spec.path = path;
  } else if (S_ISCHR(status.st_mode) && major(status.st_rdev) == MEM_MAJOR) {
    spec.path = "/dev" / path.filename();
  } else if (S_ISREG(status.st_mode) && !(spec.flags & O_PATH)) {
    spec.kind = Kind::kFile;
    spec.offset = std::max<off_t>(lseek(fd, 0, SEEK_CUR), 0);
  } else if (const std::optional<Kind> kind = kind_of_stream(fd, status, spec.flags & O_ACCMODE)) {
    spec.kind = *kind;
  } else {
    complain(fmt::format("descriptor {} ({}) cannot be passed to a guest, and is closed there", fd,
                         path.native()));
    return;
  }
  const bool is_opened_again = spec.kind == Kind::kPath || spec.kind == Kind::kTerminal;
  if (const std::optional<size_t> twin =
          is_opened_again ? std::nullopt : find_twin(fd, spec.kind)) {
    spec.kind = Kind::kSame;
    spec.same_as = *twin;
  }
  process_.descriptors.push_back(spec);
}

void Caller::export_files(Exports& exports) {
  View& folder = exports.view.children[GuestSpec::kInheritedFiles];
  for (size_t i = 0; i < process_.descriptors.size(); ++i) {
    const DescriptorSpec& spec = process_.descriptors[i];
    if (spec.kind != Kind::kFile)
      continue;
    const int access = spec.flags & O_ACCMODE;
    const std::string name = std::to_string(spec.number);
    folder.put(name, path_of_descriptor(spec.number), access != O_RDONLY);
    // Any other read-write file may be meant for mmap(), which needs the page cache and so cannot
    // share the offset.
    const bool shares_offset =
        access == O_WRONLY || (access == O_RDWR && spec.number <= STDERR_FILENO);
    files_[i] =
        &(exports.inherited[folder.child(name)] = {spec.number, shares_offset, spec.offset});
  }
}

void Caller::connect(GuestLink& link) {
  if (terminal_)
    terminal_->connect(link);
  for (size_t i = 0; i < process_.descriptors.size(); ++i) {
    const Kind kind = process_.descriptors[i].kind;
    if (kind == Kind::kFile || kind == Kind::kPath || kind == Kind::kTerminal)
      continue;
    const UniqueFd fd = take_descriptor(process_.descriptors[i].number);
    if (kind == Kind::kInput || kind == Kind::kSocket)
      link.add_source(GuestLink::input_of(i), make_input(duplicate(fd.get())));
    if (kind == Kind::kOutput || kind == Kind::kSocket)
      link.add_sink(GuestLink::output_of(i), std::make_unique<Sink>(duplicate(fd.get())));
  }
}

void Caller::move_offset(const std::string& report) const {
  size_t index = 0;
  off_t offset = 0;
  std::istringstream(report) >> index >> offset;
  const InheritedFile& file = *files_.at(index);
  // The command's seek must not rewind a log to before what other processes have written since.
  const bool others_wrote = file.shares_offset && lseek(file.fd, 0, SEEK_CUR) != file.offset;
  if (offset != file.offset && !others_wrote)
    lseek(file.fd, offset, SEEK_SET);
}

}  // namespace kfdctl
