#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <future>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

namespace hitstream::generator {

/// Calls make(0) ... make(count - 1) on `threads` threads, and passes the results to use(), in that order, on the
/// calling thread. At most two results for each thread exist at a time. An exception from either ends the work and is
/// passed on.
template <class Make, class Use>
void makeInOrder(std::uint64_t count, unsigned threads, const Make& make, const Use& use) {
  using Result = decltype(make(count));
  std::mutex mutex;
  std::condition_variable_any wake;
  std::deque<std::packaged_task<Result()>> waiting;
  const auto work = [&](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (wake.wait(lock, stop, [&] { return !waiting.empty(); }) && !stop.stop_requested()) {
      auto task = std::move(waiting.front());
      waiting.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  };
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (unsigned i = 0; i < threads; ++i) workers.emplace_back(work);

  std::deque<std::future<Result>> results;
  for (std::uint64_t next = 0; next < count || !results.empty(); results.pop_front()) {
    for (; next < count && results.size() < std::size_t{2} * threads; ++next) {
      const std::scoped_lock lock(mutex);
      results.push_back(waiting.emplace_back([&make, next] { return make(next); }).get_future());
      wake.notify_one();
    }
    use(results.front().get());
  }
}

}  // namespace hitstream::generator
