#include "hitstream/framework/detail/Poller.h"

#include <algorithm>

namespace hitstream {
namespace {

using namespace std::chrono_literals;
constexpr auto kThoroughInterval = 5ms;
/// Waking up costs more than the gap between two events, so the thread spins this long before it sleeps.
constexpr auto kLinger = 500us;
/// A nap is a share of the time for which the same slots have waited, so a job whose input is idle costs little.
constexpr std::chrono::nanoseconds kShortestNap = 100us;
constexpr std::chrono::nanoseconds kLongestNap = 2ms;
constexpr int kNapsInWait = 32;
/// Lets workers run where there are more threads than cores.
constexpr auto kYieldInterval = 50us;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

Poller::Poller(unsigned slots, std::function<bool(unsigned, bool)> ready, std::function<void(unsigned)> resume)
    : ready_(std::move(ready)), resume_(std::move(resume)), watches_(slots), thread_([this] { run(); }) {}

Poller::~Poller() {
  stopping_ = true;
  asleep_ = false;
  asleep_.notify_one();
  thread_.join();
}

void Poller::watch(unsigned slot, Urgency urgency) {
  watches_[slot].urgency = urgency;
  if (asleep_ && asleep_.exchange(false)) asleep_.notify_one();
}

Poller::Urgency Poller::sweep(Clock::time_point now) {
  Urgency highest = Urgency::None;
  for (unsigned slot = 0; slot < watches_.size(); ++slot) {
    Watch& watch = watches_[slot];
    const Urgency urgency = watch.urgency;
    if (urgency == Urgency::None) continue;
    highest = std::max(highest, urgency);
    const bool fresh = watch.nextThorough == Clock::time_point{};
    const bool thorough = !fresh && now >= watch.nextThorough;
    if (fresh || thorough) watch.nextThorough = now + kThoroughInterval;
    if (!ready_(slot, thorough)) continue;
    watch.nextThorough = {};
    watch.urgency.store(Urgency::None, std::memory_order_relaxed);
    lastResumed_ = now;
    resume_(slot);
  }
  return highest;
}

void Poller::run() {
  Clock::time_point lastUrgent{};
  Clock::time_point lastYield{};
  while (!stopping_) {
    const auto now = Clock::now();
    const Urgency urgency = sweep(now);
    if (urgency == Urgency::High) lastUrgent = now;
    if (now - lastUrgent < kLinger) {
      relax();
      if (now - lastYield > kYieldInterval) {
        std::this_thread::yield();
        lastYield = Clock::now();
      }
    } else if (urgency == Urgency::Low) {
      std::this_thread::sleep_for(
          std::clamp((now - std::max(lastUrgent, lastResumed_)) / kNapsInWait, kShortestNap, kLongestNap));
    } else {
      // Either watch() sees this flag, or the sweep after it sees the watch.
      asleep_ = true;
      if (sweep(now) == Urgency::None && !stopping_) asleep_.wait(true);
      asleep_ = false;
    }
  }
}

}  // namespace hitstream
