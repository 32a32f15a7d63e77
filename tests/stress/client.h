// SPDX-License-Identifier: MIT
//
// A client that uses every part of the driver at random, and checks each result.
#pragma once

#include <deque>

#include "common/mapping.h"
#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {

// Does one job after another for as long as `go_on` says and none fails. It must be the first use
// of the GPUs in its process, because clients with an odd seed turn XNACK on.
void be_mixed_client(uint32_t seed, const std::function<bool()>& go_on);

// Such clients, each in a child process.
class Crowd {
 public:
  explicit Crowd(size_t clients, const std::function<void()>& prepare = {});

  // Waits until every client has finished another job. False if one has failed.
  [[nodiscard]] bool advances() const;
  // Tells them to stop, and fails the test if any found a wrong result. Returns how many jobs ran.
  uint64_t finish();

 private:
  static constexpr size_t kStop = 0;  // The word that ends all. The count of each follows.

  std::span<uint64_t> words() const;

  const Mapping shared_;
  std::deque<Child> clients_;
};

}  // namespace kfdkit::test
