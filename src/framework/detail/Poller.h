#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace hitstream {

/// The one thread, not a worker, that waits on behalf of suspended slots. It spins while a slot waits for a device,
/// naps while slots wait only for input or output, and sleeps while none waits.
class Poller {
 public:
  enum class Urgency : std::uint8_t { None, Low, High };

  /// ready(slot, thorough) says whether a wait is over. `thorough` is set every few milliseconds of one wait, when
  /// dearer checks are worth making. resume(slot) is then called. Neither may throw.
  Poller(unsigned slots, std::function<bool(unsigned, bool)> ready, std::function<void(unsigned)> resume);
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller();

  /// Hands the slot over to the poller's thread.
  void watch(unsigned slot, Urgency urgency);

 private:
  using Clock = std::chrono::steady_clock;

  struct alignas(64) Watch {
    std::atomic<Urgency> urgency{Urgency::None};
    Clock::time_point nextThorough{};
  };

  void run();
  /// Returns the highest urgency that it met.
  Urgency sweep(Clock::time_point now);

  std::function<bool(unsigned, bool)> ready_;
  std::function<void(unsigned)> resume_;
  std::vector<Watch> watches_;
  Clock::time_point lastResumed_{};
  std::atomic<bool> asleep_{false};
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace hitstream
