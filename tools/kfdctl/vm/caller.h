// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/protocol/link.h"
#include "tools/kfdctl/protocol/spec.h"
#include "tools/kfdctl/share/exports.h"
#include "tools/kfdctl/vm/terminal.h"

namespace kfdctl {

// The process state that kfdctl has inherited from its caller, and that the command would inherit
// under env(1): user and groups, resource limits, ignored signals, file descriptors and terminal.
class Caller {
 public:
  // Records that state, and then changes the resource limits to those that the guest needs.
  explicit Caller(bool as_root);

  const ProcessSpec& process() const { return process_; }
  Terminal* terminal() const { return terminal_.get(); }

  // Adds the inherited files to what the file server exports.
  void export_files(Exports& exports);
  // Hands the pipes, sockets and the terminal to the link, which closes them when the command does.
  void connect(GuestLink& link);
  // Applies the text of a kOffset message to the inherited file. Call it after the file server
  // stops.
  void move_offset(const std::string& report) const;

 private:
  void describe_identity(bool as_root);
  void describe_descriptor(int fd);
  std::optional<size_t> find_twin(int fd, DescriptorSpec::Kind kind) const;

  ProcessSpec process_;
  std::unique_ptr<Terminal> terminal_ = Terminal::find();
  std::map<size_t, const InheritedFile*> files_;  // by index in the spec
};

}  // namespace kfdctl
