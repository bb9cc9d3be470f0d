#include "framework/WorkerPool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <thread>
#include <vector>

#ifdef HITSTREAM_ANNOTATE_HANDOVERS
#include <sanitizer/tsan_interface.h>
#endif

namespace hitstream {
namespace {

// ThreadSanitizer cannot see the synchronisation inside a packaged oneTBB. So this file, which alone uses oneTBB, is
// built without it and tells it of each handover. Nothing is suppressed, and slots are not ordered among each other.
#ifdef HITSTREAM_ANNOTATE_HANDOVERS
void annotateRelease(void* token) { __tsan_release(token); }
void annotateAcquire(void* token) { __tsan_acquire(token); }
#else
void annotateRelease(void* /*token*/) {}
void annotateAcquire(void* /*token*/) {}
#endif

}  // namespace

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
    annotateAcquire(&mine.enqueued);
    mine.state->task(mine.slot);
    annotateRelease(&mine.returned);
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
  for (State::Handover& handover : state_->handovers) {
    while (handover.returned.load(std::memory_order_acquire) != handover.enqueued) std::this_thread::yield();
    annotateAcquire(&handover.returned);
  }
}

void WorkerPool::enqueue(unsigned slot) {
  State::Handover& handover = state_->handovers[slot];
  annotateRelease(&handover.enqueued);
  handover.enqueued.fetch_add(1, std::memory_order_release);
  state_->arena.enqueue(Task{&handover});
}

}  // namespace hitstream
