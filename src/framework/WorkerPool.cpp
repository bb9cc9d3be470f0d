#include "framework/WorkerPool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <thread>
#include <vector>

// ThreadSanitizer cannot see the synchronisation inside a packaged oneTBB, so it is told to ignore the task objects
// that pass through there. Everything else is handed over with atomics of our own.
#if defined(__SANITIZE_THREAD__)
extern "C" const char* __tsan_default_suppressions() {
  return "race_top:tbb::detail::\nrace_top:WorkerPool::Task\ncalled_from_lib:libtbb.so\n";
}
#endif

namespace hitstream {

struct WorkerPool::State {
  struct alignas(128) Handover {
    std::atomic<std::uint64_t> enqueued{0};
    std::atomic<std::uint64_t> returned{0};
    State* state = nullptr;
    unsigned slot = 0;
  };

  // No place in the arena is reserved for the calling thread, but the global limit counts it.
  State(unsigned threads, unsigned slots, std::function<void(unsigned)> function)
      : limit(tbb::global_control::max_allowed_parallelism, std::size_t{threads} + 1),
        arena(static_cast<int>(threads), 0),
        task(std::move(function)),
        handovers(slots) {}

  tbb::global_control limit;
  tbb::task_arena arena;
  std::function<void(unsigned)> task;
  std::vector<Handover> handovers;
};

struct WorkerPool::Task {
  void operator()() const {
    State::Handover& mine = *handover;
    static_cast<void>(mine.enqueued.load(std::memory_order_acquire));
    mine.state->task(mine.slot);
    mine.returned.fetch_add(1, std::memory_order_release);
  }

  State::Handover* handover;
};

WorkerPool::WorkerPool(unsigned threads, unsigned slots, std::function<void(unsigned)> task)
    : state_(std::make_unique<State>(threads, slots, std::move(task))) {
  for (unsigned i = 0; i < slots; ++i) {
    state_->handovers[i].state = state_.get();
    state_->handovers[i].slot = i;
  }
  state_->arena.initialize();
}

WorkerPool::~WorkerPool() {
  for (const State::Handover& handover : state_->handovers) {
    while (handover.returned.load(std::memory_order_acquire) != handover.enqueued) std::this_thread::yield();
  }
}

void WorkerPool::enqueue(unsigned slot) {
  State::Handover& handover = state_->handovers[slot];
  handover.enqueued.fetch_add(1, std::memory_order_release);
  state_->arena.enqueue(Task{&handover});
}

}  // namespace hitstream
