// SPDX-License-Identifier: MIT
#include "libhsakmt/process/process.h"

#include <pthread.h>
#include <unistd.h>

#include <utility>

namespace hsakmt {

constinit Process Process::instance_;

void Process::before_fork() {
  mutex_.lock();
  forking_ = pid_ == getpid() ? context_ : nullptr;
  if (forking_)
    forking_->snapshots.before_fork();
}

void Process::after_fork(bool in_child) {
  if (forking_)
    forking_->snapshots.after_fork();
  if (in_child)
    abandon_context();
  mutex_.unlock();
}

void Process::abandon_context() {
  open_context_ = nullptr;
  inherited_opens_ += std::exchange(opens_, 0);
  if (context_) {
    context_->driver.close();
    inherited_ = std::exchange(context_, nullptr);
  }
}

bool Process::open() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    // The analysis cannot follow a mutex that one handler locks and another unlocks.
    pthread_atfork([]() NO_THREAD_SAFETY_ANALYSIS { instance_.before_fork(); },
                   []() NO_THREAD_SAFETY_ANALYSIS { instance_.after_fork(false); },
                   []() NO_THREAD_SAFETY_ANALYSIS { instance_.after_fork(true); });
  });

  const MutexLock lock(mutex_);
  // A raw clone() forks without running those handlers, and only the new pid reveals it.
  if (const pid_t self = getpid(); std::exchange(pid_, self) != self)
    abandon_context();
  if (opens_ > 0) {
    ++opens_;
    return false;
  }
  set_log_level(log_level_from_environment());
  // A child may go on using the node ids of a snapshot that its parent held.
  const bool inherits_snapshot = inherited_ && inherited_->snapshots.is_held();
  // This is not done at the fork: until the child opens the driver it may read the memory that it
  // inherited, and a child that only calls exec() must not wait for a libdrm mutex that one of the
  // parent's threads held.
  if (inherited_)
    std::exchange(inherited_, nullptr)->snapshots.release_inheritance();
  if (!context_)
    context_ = new Context(Settings::from_environment());
  if (inherits_snapshot)
    context_->snapshots.acquire();
  opens_ = 1;
  inherited_opens_ = 0;
  open_context_ = context_;
  return true;
}

void Process::close() {
  const MutexLock lock(mutex_);
  if (inherited_opens_ > 0) {
    --inherited_opens_;
    return;
  }
  context();  // fails unless the driver is open
  if (--opens_ == 0)
    open_context_ = nullptr;
}

void Process::release_snapshot() {
  const MutexLock lock(mutex_);
  for (Context* context : {context_, inherited_}) {
    if (context)
      context->snapshots.release();
  }
}

}  // namespace hsakmt
