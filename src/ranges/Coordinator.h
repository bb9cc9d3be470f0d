#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "hitstream/ranges/Message.h"
#include "hitstream/ranges/RangePlan.h"

namespace hitstream {

/// Lives on rank 0, and answers the messages of all ranks: it hands out ranges, and stops all if one must stop. Any
/// thread may call it.
class Coordinator {
 public:
  struct Rank {
    std::string host;
    Resources resources;
    std::uint64_t events = 0;
    std::uint64_t ranges = 0;
    double busySeconds = 0;
    bool left = false;
  };

  struct State {
    std::vector<Rank> ranks;
    std::uint64_t events = 0;
    /// From when all were ready to the end of the last range.
    double seconds = 0;
    double cpuSeconds = 0;
    /// The first signal that a rank has caught, or 0.
    int signal = 0;
    /// The first failure, which has been printed.
    std::string error{};
  };

  /// `send` must not wait for the receiver.
  Coordinator(unsigned ranks, std::function<void(unsigned to, const Message&)> send);

  /// Tells all ranks where to work. `fixedEvents` and `grain` are as in RangePlan.
  void invite(const std::string& scratch, std::vector<Range> todo, std::uint64_t fixedEvents, std::uint64_t grain);
  void handle(unsigned from, const Message& message);
  /// Tells all ranks to stop.
  void dismiss();
  State state() const;

  /// A rank that has still not left, long after a failure.
  std::optional<unsigned> stuckRank() const;

 private:
  using Clock = std::chrono::steady_clock;

  void begin();
  void book(unsigned from, const Message::Numbers& done);
  void fail(unsigned from, const std::string& error);
  void stop();
  void tellAll(const Message& message) const;

  std::function<void(unsigned, const Message&)> send_;
  mutable std::mutex mutex_;
  State state_;
  std::vector<Range> todo_;
  std::uint64_t fixedEvents_ = 0;
  std::uint64_t grain_ = 1;
  std::optional<RangePlan> plan_;
  std::size_t ready_ = 0;
  std::size_t left_ = 0;
  bool stopped_ = false;
  std::set<std::string> errors_;
  Clock::time_point began_;
  Clock::time_point failed_;
};

}  // namespace hitstream
