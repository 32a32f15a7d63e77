// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/guest/spec.h"
#include "tools/kfdctl/link.h"
#include "tools/kfdctl/share/file_server.h"
#include "tools/kfdctl/vm/terminal.h"

namespace kfdctl {

// What this process has from its caller, and the command would inherit from env(1): its identity,
// limits, ignored signals, descriptors and terminal.
class Caller {
 public:
  // Then changes the limits to those that kfdctl and its guest need.
  explicit Caller(bool as_root);

  const ProcessSpec& process() const { return process_; }
  Terminal* terminal() const { return terminal_.get(); }

  // Adds the inherited files to what the file server exports.
  void export_files(Exports& exports);
  // Hands the pipes, sockets and the terminal to the link, which closes them when the command does.
  void connect(Link& link);
  // Takes the text of a Link::Message::kOffset. Call it once the file server has stopped.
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
