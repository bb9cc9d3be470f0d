#include "hitstream/framework/detail/WorkerPool.h"

#include <oneapi/tbb/spin_mutex.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <semaphore.h>

#include <atomic>
#include <deque>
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

/// An idle thread in an arena spins, which takes the core from those that read and write files. Further ones sleep.
constexpr int kMostIdleInArena = 3;

}  // namespace

/// The threads are its own, since oneTBB's workers are shared by the whole process, and can be limited only for all of
/// it.
struct WorkerPool::State {
  struct alignas(128) Handover {
    std::atomic<std::uint64_t> enqueued{0};
    std::atomic<std::uint64_t> returned{0};
    State* state = nullptr;
    unsigned slot = 0;
  };

  struct Server {
    tbb::task_group group;
    /// Never run. While it is held, the thread waits for it, and runs the arena's tasks meanwhile.
    tbb::task_handle stay;
    std::thread thread;
  };

  // Every place is reserved for our threads. One is spare, since oneTBB adds a worker to an arena that reserves only
  // one.
  State(unsigned threads, unsigned slots, std::function<void(unsigned)> function)
      : arena(static_cast<int>(threads + 1), threads + 1),
        task(std::move(function)),
        handovers(slots),
        spare(static_cast<int>(threads)) {
    sem_init(&wakeUps, 0, 0);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    {
      const std::scoped_lock lock(mutex);
      stopping = true;
      for (Server& server : servers) server.stay = {};
    }
    for (std::size_t i = 0; i < servers.size(); ++i) sem_post(&wakeUps);
    for (Server& server : servers) {
      if (server.thread.joinable()) server.thread.join();
    }
    sem_destroy(&wakeUps);
  }

  static Server*& ownServer() {
    thread_local Server* server = nullptr;  // NOLINT(misc-use-internal-linkage): it is local
    return server;
  }

  void serve(Server& server) {
    ownServer() = &server;
    while (true) {
      {
        const std::scoped_lock lock(mutex);
        if (stopping) return;
        server.stay = server.group.defer([] {});
      }
      server.group.wait();
      // Only a signal makes it fail.
      while (sem_wait(&wakeUps) != 0) {
      }
    }
  }

  void beforeEnqueue() {
    {
      const std::scoped_lock lock(mutex);
      if (spare > 0 || sleepers == 0) {
        --spare;
        return;
      }
      --sleepers;
    }
    sem_post(&wakeUps);
  }

  void afterTask() {
    const std::scoped_lock lock(mutex);
    if (spare < kMostIdleInArena || !ownServer()->stay) {
      ++spare;
      return;
    }
    ++sleepers;
    ownServer()->stay = {};
  }

  tbb::task_arena arena;
  std::function<void(unsigned)> task;
  std::vector<Handover> handovers;
  std::deque<Server> servers;

  tbb::spin_mutex mutex;
  /// The idle threads in the arena, less the tasks that have not started.
  int spare;
  unsigned sleepers = 0;
  bool stopping = false;
  sem_t wakeUps{};
};

struct WorkerPool::Task {
  void operator()() const {
    State::Handover& mine = *handover;
    annotateAcquire(&mine.enqueued);
    mine.state->task(mine.slot);
    mine.state->afterTask();
    annotateRelease(&mine.returned);
    mine.returned.fetch_add(1, std::memory_order_release);
  }

  State::Handover* handover;
};

WorkerPool::WorkerPool(unsigned threads, unsigned slots, std::function<void(unsigned)> task)
    : state_(std::make_unique<State>(threads, slots, std::move(task))) {
  State& state = *state_;
  for (unsigned i = 0; i < slots; ++i) {
    state.handovers[i].state = &state;
    state.handovers[i].slot = i;
  }
  state.arena.initialize();
  try {
    while (state.servers.size() < threads) {
      State::Server& server = state.servers.emplace_back();
      server.thread = std::thread([&] { state.arena.execute([&] { state.serve(server); }); });
    }
  } catch (const std::system_error& error) {
    throw InputError("cannot start {} threads, only {}: {}; lower --numberOfThreads", threads, state.servers.size() - 1,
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
  state_->beforeEnqueue();
  state_->arena.enqueue(Task{&handover});
}

}  // namespace hitstream
