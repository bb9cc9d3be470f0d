#include "hitstream/framework/detail/WorkerPool.h"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <deque>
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

}  // namespace

/// A thread that serves an arena until it is destroyed. oneTBB's own workers are shared by the whole process, and
/// their number can be set only for all of it.
class WorkerPool::Server {
 public:
  explicit Server(tbb::task_arena& arena)
      : held_(group_.defer([] {})), thread_([this, &arena] { arena.execute([this] { group_.wait(); }); }) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    held_ = {};
    thread_.join();
  }

 private:
  tbb::task_group group_;
  /// Never run: it keeps the wait going.
  tbb::task_handle held_;
  std::thread thread_;
};

struct WorkerPool::State {
  struct alignas(128) Handover {
    std::atomic<std::uint64_t> enqueued{0};
    std::atomic<std::uint64_t> returned{0};
    State* state = nullptr;
    unsigned slot = 0;
  };

  // Every place is reserved for our threads. One is spare, since oneTBB adds a worker to an arena that reserves only
  // one.
  State(unsigned threads, unsigned slots, std::function<void(unsigned)> function)
      : arena(static_cast<int>(threads + 1), threads + 1), task(std::move(function)), handovers(slots) {}

  tbb::task_arena arena;
  std::function<void(unsigned)> task;
  std::vector<Handover> handovers;
  /// Last, so that they end first.
  std::deque<Server> servers;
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
  try {
    while (state_->servers.size() < threads) state_->servers.emplace_back(state_->arena);
  } catch (const std::system_error& error) {
    throw InputError("cannot start {} threads, only {}: {}; lower --numberOfThreads", threads, state_->servers.size(),
                     error.code().message());
  }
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
