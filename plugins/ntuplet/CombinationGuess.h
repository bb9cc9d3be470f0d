#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace hitstream::pixel {

/// A guess at the connections and the ntuplets of an event, which are about as many. It suits the standard job, and
/// learns from redone events by how much it is too low for another. Any thread may use it.
class CombinationGuess {
 public:
  /// About a fourth above the mean, if the capacity of the hits is a third above their number, as it is from raw data.
  /// Most combinations are by chance, and those grow as the cube of the hits.
  std::uint64_t forHits(std::uint32_t capacity) const {
    constexpr float kLargest = 600'000;
    const auto hits = static_cast<float>(capacity);
    const float standard = 3072 + 0.25F * hits + 3.1e-10F * hits * hits * hits;
    return static_cast<std::uint64_t>(std::min(kLargest, standard * factor_.load(std::memory_order_relaxed)));
  }

  /// Hears of an attempt, and the room that it was given. The factor settles where one event in a thousand is redone.
  void learn(std::uint64_t guess, std::uint32_t room) const {
    constexpr float kRise = 1.25F;
    constexpr float kFall = 1 - 1.F / 4096;
    constexpr float kMost = 4;
    // Running out at least doubles the room. A smaller excess is only the guess of an earlier attempt.
    const bool ranOut = 2 * std::uint64_t{room} > 3 * guess;
    const float old = factor_.load(std::memory_order_relaxed);
    const float factor = std::clamp(old * (ranOut ? kRise : kFall), 1.F, kMost);
    if (factor != old) factor_.store(factor, std::memory_order_relaxed);
  }

 private:
  mutable std::atomic<float> factor_ = 1;
};

}  // namespace hitstream::pixel
