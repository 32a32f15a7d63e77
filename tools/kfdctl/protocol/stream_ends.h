// SPDX-License-Identifier: MIT
//
// The two ends of a byte stream on the link. Flow control is by a window: a source sends at most
// kWindow bytes beyond what its sink has acknowledged. So a stream that nobody reads blocks no
// other stream, and memory stays bounded.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// Reads ahead as far as the window allows. The file descriptor may be blocking, and shared with
// other processes.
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

// Leaves the data in the pipe or socket until the guest acknowledges it, so that input which the
// command never reads stays there for the next reader. The other end must be a TrackingSink.
class PeekingSource final : public Source {
 public:
  explicit PeekingSource(UniqueFd fd);

  bool may_read() const override { return unacknowledged() == 0; }
  void acknowledge(size_t size) override;

 private:
  ssize_t peek(std::span<char> buffer);
  ssize_t fetch(std::span<char> buffer) override;

  std::string sent_;  // the data that was sent and is not yet acknowledged
  Pipe copy_;         // a pipe cannot be peeked at, so tee(2) copies its data to this one
};

// Acknowledges data once it is written. The file descriptor may be blocking.
class Sink {
 public:
  explicit Sink(UniqueFd fd);
  virtual ~Sink() = default;

  int fd() const { return fd_.get(); }
  bool flushed() const { return pending_.empty(); }
  virtual void accept(std::string_view data) { pending_ += data; }
  // Writes some of what is pending, like write(2).
  ssize_t write();
  // Returns how many more bytes to acknowledge now. Small amounts are batched, unless `all` is set.
  virtual size_t take_acknowledgement(bool all);

 protected:
  size_t written_ = 0;  // bytes that were written and are not yet acknowledged

 private:
  UniqueFd fd_;
  size_t write_limit_;  // what one write can take without blocking
  std::string pending_;
};

// Acknowledges data once its reader has taken it out of the pipe or socket.
class TrackingSink final : public Sink {
 public:
  // `reader` is the read end of the pipe or socket, which tells how much is still unread.
  TrackingSink(UniqueFd fd, UniqueFd reader) : Sink(std::move(fd)), reader_(std::move(reader)) {}
  ~TrackingSink() override;

  size_t take_acknowledgement(bool all) override;

 private:
  UniqueFd reader_;
};

}  // namespace kfdctl
