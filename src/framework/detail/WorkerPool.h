#pragma once

#include <functional>
#include <memory>

namespace hitstream {

/// N threads in a oneTBB arena of their own, which run one task for each slot. They take nothing from other pools or
/// from the rest of the program, and set no limit for them.
class WorkerPool {
 public:
  WorkerPool(unsigned threads, unsigned slots, std::function<void(unsigned slot)> task);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  /// Waits until the last task has returned.
  ~WorkerPool();

  /// Has the task run for `slot`, roughly in order of arrival. What the caller wrote is visible to it.
  void enqueue(unsigned slot);

 private:
  struct State;
  struct Task;
  std::unique_ptr<State> state_;
};

}  // namespace hitstream
