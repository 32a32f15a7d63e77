// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/descriptors.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "common/system_error.h"
#include "tools/kfdctl/guest/host_files.h"
#include "tools/kfdctl/guest/mounts.h"

namespace kfdctl {
namespace {

using kfdkit::checked;
using Kind = DescriptorSpec::Kind;

UniqueFd move_up(int fd, int lowest) {
  return UniqueFd(checked(fcntl(fd, F_DUPFD_CLOEXEC, lowest), "dup"));
}

}  // namespace

CommandDescriptors::CommandDescriptors(const ProcessSpec& process, const std::string& terminal,
                                       GuestLink& link)
    : process_(process), link_(link) {
  for (size_t index = 0; index < process.descriptors.size(); ++index)
    fds_.push_back(make(index, terminal));
}

// The pipe must belong to the command's user, who otherwise could not open /dev/stdout.
Pipe CommandDescriptors::make_users_pipe() const {
  Pipe pipe = make_pipe();
  checked(fchown(pipe.read.get(), process_.user, process_.group), "fchown");
  return pipe;
}

UniqueFd CommandDescriptors::make(size_t index, const std::string& terminal) {
  const DescriptorSpec& spec = process_.descriptors[index];
  switch (spec.kind) {
    case Kind::kFile: {
      UniqueFd file = open_file(
          fmt::format("{}/{}/{}", kExportsFolder, GuestSpec::kInheritedFiles, spec.number),
          spec.flags);
      checked(lseek(file.get(), spec.offset, SEEK_SET), "lseek");
      return file;
    }
    case Kind::kInput: {
      Pipe pipe = make_users_pipe();
      checked(fcntl(pipe.write.get(), F_SETOWN, getpid()), "F_SETOWN");
      checked(fcntl(pipe.write.get(), F_SETFL, O_NONBLOCK | O_ASYNC), "F_SETFL");
      link_.add_sink(
          GuestLink::input_of(index),
          std::make_unique<TrackingSink>(std::move(pipe.write), duplicate(pipe.read.get())));
      return std::move(pipe.read);
    }
    case Kind::kOutput: {
      Pipe pipe = make_users_pipe();
      link_.add_source(GuestLink::output_of(index), std::make_unique<Source>(std::move(pipe.read)));
      return std::move(pipe.write);
    }
    case Kind::kSocket: {
      auto [ours, theirs] = make_socket_pair();
      set_nonblocking(ours.get());
      link_.add_source(GuestLink::output_of(index),
                       std::make_unique<Source>(duplicate(ours.get())));
      link_.add_sink(GuestLink::input_of(index),
                     std::make_unique<TrackingSink>(std::move(ours), duplicate(theirs.get())));
      return std::move(theirs);
    }
    case Kind::kTerminal:
      return open_file(terminal, spec.flags);
    case Kind::kSame:
      return duplicate(fds_.at(spec.same_as).get());
    case Kind::kPath:
      break;  // install() opens it, because the path is relative to the command's root
  }
  return {};
}

void CommandDescriptors::install(UniqueFd& keep) const {
  const std::vector<DescriptorSpec>& specs = process_.descriptors;
  const int unused = specs.back().number + 1;
  keep = move_up(keep.release(), unused);
  std::vector<UniqueFd> moved;
  moved.reserve(specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    moved.push_back(
        move_up(fds_[i] ? fds_[i].get() : open_file(specs[i].path, specs[i].flags).get(), unused));
  }
  checked(close_range(0, ~0U, CLOSE_RANGE_CLOEXEC), "close_range");
  for (size_t i = 0; i < specs.size(); ++i)
    checked(dup2(moved[i].get(), specs[i].number), "dup2");
}

void CommandDescriptors::close_pipes() {
  for (size_t i = 0; i < fds_.size(); ++i) {
    if (process_.descriptors[i].kind != Kind::kFile)
      fds_[i] = {};
  }
}

void CommandDescriptors::report_offsets() {
  for (size_t i = 0; i < fds_.size(); ++i) {
    if (const UniqueFd file = std::move(fds_[i]); process_.descriptors[i].kind == Kind::kFile)
      link_.send(GuestLink::Message::kOffset,
                 fmt::format("{} {}", i, lseek(file.get(), 0, SEEK_CUR)));
  }
}

bool CommandDescriptors::has_sockets() const {
  return std::ranges::count(process_.descriptors, Kind::kSocket, &DescriptorSpec::kind) > 0;
}

}  // namespace kfdctl
