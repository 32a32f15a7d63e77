// SPDX-License-Identifier: MIT
#include "tools/kfdctl/protocol/link.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {
namespace {

constexpr size_t kMaxPayload = UINT16_MAX;

struct Header {
  uint16_t frame;
  uint16_t subject;  // a stream or a message
  uint16_t size;
};

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

GuestLink::GuestLink(UniqueFd transport, MessageHandler on_message)
    : transport_(std::move(transport)), on_message_(std::move(on_message)) {
  set_nonblocking(transport_.get());
}

void GuestLink::add_source(Stream stream, std::unique_ptr<Source> source) {
  sources_[stream] = std::move(source);
}

void GuestLink::add_sink(Stream stream, std::unique_ptr<Sink> sink) {
  sinks_[stream] = {std::move(sink)};
}

void GuestLink::drain() {
  draining_ = true;
  acknowledge(true);
}

void GuestLink::read_sources() {
  for (auto next = sources_.begin(); next != sources_.end();) {
    const auto& [key, source] = *next++;
    const Stream stream = key;  // a copy, because reading can erase the entry
    while (sources_.contains(stream) && source->may_read() && wait_readable(source->fd(), {}))
      read_source(stream);
  }
}

void GuestLink::flush_sinks() {
  constexpr int kPatienceMs = 200;

  for (auto next = sinks_.begin(); next != sinks_.end();) {
    const auto& [key, open] = *next++;
    const Stream stream = key;  // a copy, because writing can erase the entry
    pollfd writable{open.sink->fd(), POLLOUT, 0};
    while (sinks_.contains(stream) && !open.sink->flushed() && poll(&writable, 1, kPatienceMs) > 0)
      write_sink(stream);
  }
}

void GuestLink::acknowledge(bool all) {
  for (const auto& [stream, open] : sinks_) {
    if (const size_t size = open.sink->take_acknowledgement(all))
      queue(Frame::kAcknowledge, stream, std::to_string(size));
  }
}

void GuestLink::send(Message message, std::string_view text) {
  queue(Frame::kMessage, static_cast<uint16_t>(message), text.substr(0, kMaxPayload));
}

bool GuestLink::sources_held_up() const {
  return std::any_of(sources_.begin(), sources_.end(),
                     [](const auto& entry) { return !entry.second->may_read(); });
}

bool GuestLink::sources_have_data() const {
  return std::any_of(sources_.begin(), sources_.end(),
                     [](const auto& entry) { return wait_readable(entry.second->fd(), {}); });
}

bool GuestLink::sinks_flushed() const {
  return std::all_of(sinks_.begin(), sinks_.end(),
                     [](const auto& entry) { return entry.second.sink->flushed(); });
}

void GuestLink::pump(const std::vector<Watch>& watches,
                     std::optional<std::chrono::milliseconds> limit) {
  std::vector<pollfd> fds;
  std::vector<std::function<void()>> actions;
  const auto when = [&](int fd, short event, std::function<void()> action) {
    fds.push_back({fd, event, 0});
    actions.push_back(std::move(action));
  };

  acknowledge(false);
  for (const auto& [stream, source] : sources_) {
    if (!source->may_read())
      continue;
    if (draining_ && !wait_readable(source->fd(), {})) {
      end_source(stream);
      return;
    }
    when(source->fd(), POLLIN, [this, stream = stream] { read_source(stream); });
  }
  for (const auto& [stream, open] : sinks_) {
    if (!open.sink->flushed())
      when(open.sink->fd(), POLLOUT, [this, stream = stream] { write_sink(stream); });
  }
  // The transport is served after the streams, because an incoming frame can close a stream.
  if (!outgoing_.empty())
    when(transport_.get(), POLLOUT, [this] { transmit(); });
  when(transport_.get(), POLLIN, [this] { receive(); });
  for (const Watch& watch : watches)
    when(watch.fd, POLLIN, watch.on_readable);

  const int timeout =
      limit ? static_cast<int>(std::clamp<int64_t>(limit->count(), 0, INT_MAX)) : -1;
  if (poll(fds.data(), fds.size(), timeout) < 0 && errno != EINTR)
    kfdkit::throw_errno("poll");
  for (size_t i = 0; i < fds.size(); ++i) {
    if (fds[i].revents)
      actions[i]();
  }
}

void GuestLink::queue(Frame frame, uint16_t subject, std::string_view payload) {
  const Header header{static_cast<uint16_t>(frame), subject, static_cast<uint16_t>(payload.size())};
  outgoing_.append(reinterpret_cast<const char*>(&header), sizeof(header)).append(payload);
}

void GuestLink::transmit() {
  const ssize_t size = write(transport_.get(), outgoing_.data(), outgoing_.size());
  if (size >= 0)
    outgoing_.erase(0, size);
  else if (!would_block())
    outgoing_.clear();  // the peer is gone, but what it sent is still to be read
}

void GuestLink::receive() {
  std::array<char, kMaxPayload> buffer;
  const ssize_t size = read(transport_.get(), buffer.data(), buffer.size());
  if (size <= 0) {
    if (size == 0 || !would_block())
      transport_ = {};
    return;
  }
  incoming_.append(buffer.data(), size);
  while (incoming_.size() >= sizeof(Header)) {
    Header header{};
    std::memcpy(&header, incoming_.data(), sizeof(header));
    if (incoming_.size() < sizeof(header) + header.size)
      break;
    const std::string payload = incoming_.substr(sizeof(header), header.size);
    incoming_.erase(0, sizeof(header) + header.size);
    handle(static_cast<Frame>(header.frame), header.subject, payload);
  }
}

// A frame may name a stream that this end has closed in the meantime.
void GuestLink::handle(Frame frame, uint16_t subject, const std::string& payload) {
  const auto source = sources_.find(subject);
  const auto sink = sinks_.find(subject);
  switch (frame) {
    case Frame::kData:
      if (sink != sinks_.end())
        sink->second.sink->accept(payload);
      return;
    case Frame::kEnd:
      if (sink != sinks_.end() && sink->second.sink->flushed())
        sinks_.erase(sink);
      else if (sink != sinks_.end())
        sink->second.ended = true;
      return;
    case Frame::kAcknowledge:
      if (source != sources_.end())
        source->second->acknowledge(std::stoul(payload));
      return;
    case Frame::kRefuse:
      if (source != sources_.end())
        sources_.erase(source);
      return;
    case Frame::kMessage:
      on_message_(static_cast<Message>(subject), payload);
      return;
  }
  fail("the connection to the guest carried garbage");
}

void GuestLink::read_source(Stream stream) {
  std::array<char, kMaxPayload> buffer;
  const ssize_t size = sources_.at(stream)->read(buffer);
  if (size > 0) {
    queue(Frame::kData, stream, {buffer.data(), static_cast<size_t>(size)});
  } else if (size == 0 || !would_block()) {
    end_source(stream);
  }
}

void GuestLink::end_source(Stream stream) {
  queue(Frame::kEnd, stream);
  sources_.erase(stream);
}

void GuestLink::write_sink(Stream stream) {
  const OpenSink& open = sinks_.at(stream);
  if (open.sink->write() < 0) {
    if (would_block())
      return;
    if (errno != EPIPE && errno != ECONNRESET && write_error_ == 0)
      write_error_ = errno;
    queue(Frame::kRefuse, stream);
    sinks_.erase(stream);
    return;
  }
  if (open.ended && open.sink->flushed())
    sinks_.erase(stream);
}

}  // namespace kfdctl
