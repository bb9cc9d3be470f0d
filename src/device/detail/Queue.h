#pragma once

#include <cstdint>
#include <memory>

#include "hitstream/device/detail/Context.h"

namespace hitstream {

/// A point in a queue. Only Queue::record() makes one, so there is no such thing as a fence that was never recorded.
class Fence {
 public:
  /// Whether the work enqueued before the fence has finished. Does not wait.
  bool reached() const;

  /// Both fences must be timed and reached.
  double secondsSince(const Fence& earlier) const;

 private:
  friend class Queue;
  struct State;
  explicit Fence(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// A stream of work on one device, done in order. Copies refer to the same stream, which lives as long as any of them.
class Queue {
 public:
  explicit Queue(std::shared_ptr<Context> context);

  Fence record(bool timed = false) const;
  /// Makes later work wait, on the device, for `fence`.
  void wait(const Fence& fence) const;

  /// Differs from that of every other queue that the process has had.
  std::uint64_t id() const { return state_->id; }
  Context& context() const { return *state_->context; }
  Driver& driver() const { return state_->context->driver(); }
  DriverStream* stream() const { return state_->stream; }

 private:
  struct State {
    explicit State(std::shared_ptr<Context> owner);
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State();

    std::shared_ptr<Context> context;
    DriverStream* stream;
    std::uint64_t id;
  };

  std::shared_ptr<const State> state_;
};

}  // namespace hitstream
