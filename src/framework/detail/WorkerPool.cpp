#include "hitstream/framework/detail/WorkerPool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "hitstream/base/Error.h"

#ifdef HITSTREAM_ANNOTATE_HANDOVERS
#include <sanitizer/tsan_interface.h>
#endif

namespace hitstream {
namespace {

// ThreadSanitizer cannot see the synchronisation inside a packaged oneTBB. So this file, which alone uses oneTBB, is
// built without it and tells it of each handover. That leaves the slots unordered among each other.
#ifdef HITSTREAM_ANNOTATE_HANDOVERS
void annotateRelease(void* token) { __tsan_release(token); }
void annotateAcquire(void* token) { __tsan_acquire(token); }
#else
void annotateRelease(void* /*token*/) {}
void annotateAcquire(void* /*token*/) {}
#endif

void* passGate(void* gate) {
  const std::scoped_lock lock(*static_cast<std::mutex*>(gate));
  return nullptr;
}

/// oneTBB starts its threads late and from each other, where a failure cannot be caught. So they are tried out first.
void tryStartingThreads(unsigned count) {
  std::vector<pthread_t> started;
  started.reserve(count);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, tbb::global_control::active_value(tbb::global_control::thread_stack_size));
  std::mutex gate;
  int error = 0;
  {
    const std::scoped_lock closed(gate);
    while (error == 0 && started.size() < count) {
      pthread_t thread{};
      error = pthread_create(&thread, &attributes, passGate, &gate);
      if (error == 0) started.push_back(thread);
    }
  }
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  if (error == 0) return;
  throw InputError("cannot start {} threads, only {}: {}; lower --numberOfThreads", count, started.size(),
                   std::generic_category().message(error));
}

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
  tryStartingThreads(threads);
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
