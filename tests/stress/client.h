// SPDX-License-Identifier: MIT
//
// A client that uses every part of the driver at random, and checks each result.
#pragma once

#include <deque>

#include "common/mapping.h"
#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {

// Runs random jobs until `go_on` returns false or a job fails. This must be the first use of the
// GPUs in its process, because clients with an odd seed turn XNACK on.
void be_mixed_client(uint32_t seed, const std::function<bool()>& go_on);

// A number of child processes that each run be_mixed_client().
class Crowd {
 public:
  explicit Crowd(size_t clients, const std::function<void()>& prepare = {});

  // Waits until every client has finished another job. False if one has failed.
  [[nodiscard]] bool advances() const;
  // Tells the clients to stop, and fails the test if any found a wrong result. Returns how many
  // jobs ran.
  uint64_t finish();

 private:
  static constexpr size_t kStop = 0;  // Word 0 is the stop flag, and word N counts client N's jobs.

  std::span<uint64_t> words() const;

  const Mapping shared_;
  std::deque<Child> clients_;
};

}  // namespace kfdkit::test
