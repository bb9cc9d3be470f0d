// Jobs in one process, and the program around them, take no threads from each other.

#include <oneapi/tbb/global_control.h>

#include <condition_variable>
#include <future>
#include <mutex>

#include "hitstream/job/Job.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

/// Holds each thread that comes until enough are there at once.
class Meeting {
 public:
  explicit Meeting(unsigned size) : size_(size) {}

  void attend() {
    std::unique_lock lock(mutex_);
    ++present_;
    changed_.notify_all();
    // Only a failing test waits this long.
    if (!changed_.wait_for(lock, std::chrono::minutes(1), [&] { return present_ >= size_; }))
      throw Error("too few came");
  }

 private:
  unsigned size_;
  unsigned present_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

std::size_t hostLimit() { return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism); }

std::uint64_t runOnThreads(unsigned threads, const std::function<void()>& eachEvent) {
  job::Job job(job::Description{.fromStandard = false, .threads = threads}, {.backend = job::BackendChoice::Cpu});
  job.set("source.type", "BatonSource");
  job.give("number", std::vector<int>(threads));
  job.watch<int>("number", [&](const EventId& /*event*/, int /*number*/) { eachEvent(); });
  return job.run().summary.events;
}

TEST_CASE("Each of two jobs has all its threads at once whatever limit the program sets") {
  const tbb::global_control strict(tbb::global_control::max_allowed_parallelism, 1);
  Meeting meeting(1 + 7);
  auto small = std::async(std::launch::async, [&] { return runOnThreads(1, [&] { meeting.attend(); }); });
  CHECK(runOnThreads(7, [&] { meeting.attend(); }) == 7);
  CHECK(small.get() == 1);
}

TEST_CASE("A job leaves the limit of the program's oneTBB alone") {
  const tbb::global_control generous(tbb::global_control::max_allowed_parallelism, 9);
  std::size_t during = 0;
  runOnThreads(1, [&] { during = hostLimit(); });
  CHECK(during == 9);
}

}  // namespace
}  // namespace hitstream::test
