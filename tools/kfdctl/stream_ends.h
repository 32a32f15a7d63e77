// SPDX-License-Identifier: MIT
//
// The two ends of a byte stream on the link. A source may be only so far ahead of what its sink has
// acknowledged. So a stream that nobody reads holds up no other, and memory stays bounded.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/kfdctl/files.h"

namespace kfdctl {

// Reads ahead as far as it may. The descriptor may be a blocking one that other processes share.
class Source {
 public:
  static constexpr size_t kWindow = 256 * 1024;

  explicit Source(UniqueFd fd) : fd_(std::move(fd)) {}
  virtual ~Source() = default;

  int fd() const { return fd_.get(); }
  virtual bool may_read() const { return unacknowledged_ < kWindow; }
  // Like read(2).
  ssize_t read(std::span<char> buffer);
  virtual void acknowledge(size_t size) { unacknowledged_ -= size; }

 protected:
  virtual ssize_t fetch(std::span<char> buffer);
  size_t unacknowledged() const { return unacknowledged_; }

 private:
  UniqueFd fd_;
  size_t unacknowledged_ = 0;
};

// Leaves the data in its pipe or socket until it is acknowledged. What the command never reads thus
// stays there for the next reader. The other end must be a TrackingSink.
class PeekingSource final : public Source {
 public:
  explicit PeekingSource(UniqueFd fd);

  bool may_read() const override { return unacknowledged() == 0; }
  void acknowledge(size_t size) override;

 private:
  ssize_t peek(std::span<char> buffer);
  ssize_t fetch(std::span<char> buffer) override;

  std::string sent_;  // and not yet acknowledged
  Pipe copy_;         // for a pipe, which can be copied to another but not peeked at
};

// Acknowledges data once it is written. The descriptor may be a blocking one too.
class Sink {
 public:
  explicit Sink(UniqueFd fd);
  virtual ~Sink() = default;

  int fd() const { return fd_.get(); }
  bool flushed() const { return pending_.empty(); }
  virtual void accept(std::string_view data) { pending_ += data; }
  // Writes some of what is pending, like write(2).
  ssize_t write();
  // Returns how many more bytes to acknowledge now. With `all`, none are saved up for later.
  virtual size_t take_acknowledgement(bool all);

 protected:
  size_t written_ = 0;  // and not yet acknowledged

 private:
  UniqueFd fd_;
  size_t write_limit_;  // what one write can take without blocking
  std::string pending_;
};

// Acknowledges data once its reader has taken it out of the pipe or socket.
class TrackingSink final : public Sink {
 public:
  // `reader` is the other end, which tells how much is unread.
  TrackingSink(UniqueFd fd, UniqueFd reader) : Sink(std::move(fd)), reader_(std::move(reader)) {}
  ~TrackingSink() override;

  size_t take_acknowledgement(bool all) override;

 private:
  UniqueFd reader_;
};

}  // namespace kfdctl
