// SPDX-License-Identifier: MIT
#include "engine/schedule/crew.h"

#include <cassert>
#include <system_error>

namespace kfdkit::engine {

Crew::~Crew() {
  const std::lock_guard lock(mutex_);
  dismissed_ = true;
  started_.notify_all();
}

void Crew::grow_to(size_t helpers) {
  while (threads_.size() < helpers)
    threads_.emplace_back(&Crew::serve, this, threads_.size(), job_number_);
}

size_t Crew::hire(size_t wanted) {
  try {
    grow_to(wanted);
    return wanted;
  } catch (const std::system_error&) {
    return threads_.size();
  }
}

void Crew::start(size_t helpers, Job job) {
  grow_to(helpers);

  const std::lock_guard lock(mutex_);
  assert(busy_ == 0);
  job_ = std::move(job);
  ++job_number_;
  wanted_ = busy_ = helpers;
  started_.notify_all();
}

void Crew::join() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return busy_ == 0; });
}

void Crew::serve(size_t helper, uint64_t last_job) {
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      started_.wait(lock,
                    [&] { return dismissed_ || (job_number_ != last_job && helper < wanted_); });
      if (dismissed_)
        return;
      last_job = job_number_;
    }
    job_(helper);  // Nobody replaces it while busy_ counts this thread.

    const std::lock_guard lock(mutex_);
    if (--busy_ == 0)
      finished_.notify_one();
  }
}

}  // namespace kfdkit::engine
