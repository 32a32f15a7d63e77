// SPDX-License-Identifier: MIT
#include "tools/kfdctl/protocol/stream_ends.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <climits>

namespace kfdctl {
namespace {

size_t unread_bytes(int fd) {
  int size = 0;
  return ioctl(fd, FIONREAD, &size) == 0 ? size : 0;
}

}  // namespace

ssize_t Source::read(std::span<char> buffer) {
  const ssize_t size = fetch(buffer.first(std::min(buffer.size(), kWindow - unacknowledged_)));
  unacknowledged_ += std::max<ssize_t>(size, 0);
  return size;
}

ssize_t Source::fetch(std::span<char> buffer) { return ::read(fd(), buffer.data(), buffer.size()); }

PeekingSource::PeekingSource(UniqueFd fd) : Source(std::move(fd)) {
  if (S_ISFIFO(status_of(this->fd()).st_mode))
    copy_ = make_pipe();
}

ssize_t PeekingSource::peek(std::span<char> buffer) {
  if (!copy_.read)
    return recv(fd(), buffer.data(), buffer.size(), MSG_PEEK | MSG_DONTWAIT);
  const ssize_t size = tee(fd(), copy_.write.get(), buffer.size(), SPLICE_F_NONBLOCK);
  return size <= 0 ? size : ::read(copy_.read.get(), buffer.data(), size);
}

ssize_t PeekingSource::fetch(std::span<char> buffer) {
  const ssize_t size = peek(buffer);
  sent_.assign(buffer.data(), std::max<ssize_t>(size, 0));
  return size;
}

// Consumes the `size` bytes that the command has read. Another reader on the host may have taken
// some or all of them first. Only those that are still in the pipe are removed, so later data
// stays.
void PeekingSource::acknowledge(size_t size) {
  Source::acknowledge(size);
  std::string waiting(sent_.size(), '\0');
  waiting.resize(std::max<ssize_t>(peek(waiting), 0));
  size_t gone = 0;
  while (gone < size && !waiting.starts_with(std::string_view(sent_).substr(gone)))
    ++gone;
  if (gone < size)
    Source::fetch(std::span(waiting).first(size - gone));
  sent_.erase(0, size);
}

Sink::Sink(UniqueFd fd) : fd_(std::move(fd)) {
  const bool never_blocks =
      S_ISREG(status_of(fd_.get()).st_mode) || (fcntl(fd_.get(), F_GETFL) & O_NONBLOCK);
  write_limit_ = never_blocks ? Source::kWindow : PIPE_BUF;
}

ssize_t Sink::write() {
  const ssize_t size = ::write(fd(), pending_.data(), std::min(pending_.size(), write_limit_));
  if (size > 0) {
    pending_.erase(0, size);
    written_ += size;
  }
  return size;
}

size_t Sink::take_acknowledgement(bool all) {
  return all || written_ >= Source::kWindow / 4 ? std::exchange(written_, 0) : 0;
}

// A socket's other direction keeps it open, so closing would not end the reader's input.
TrackingSink::~TrackingSink() { shutdown(fd(), SHUT_WR); }

size_t TrackingSink::take_acknowledgement(bool all) {
  if (written_ == 0)
    return 0;
  const size_t unread = std::min(unread_bytes(reader_.get()), written_);
  return all || unread == 0 ? std::exchange(written_, unread) - unread : 0;
}

}  // namespace kfdctl
