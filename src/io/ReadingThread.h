#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace hitstream {

/// The thread on which a source reads ahead. Declare it after all that its work uses.
class ReadingThread {
 public:
  ReadingThread() = default;
  ReadingThread(const ReadingThread&) = delete;
  ReadingThread& operator=(const ReadingThread&) = delete;
  ~ReadingThread() { join(); }

  /// `work` returns whether the input has ended. It is to return or throw ReadCancelled once cancelled() is set.
  void start(std::function<bool()> work);
  /// Cancels the work, and waits for it.
  void join();
  /// Likewise, and throws what has made it fail.
  void stop();

  const std::atomic<bool>& cancelled() const { return cancelled_; }
  /// Whether the work has failed, or has found the end.
  bool ended() const { return ended_; }

  /// Guards what the work waits for.
  std::unique_lock<std::mutex> lock() const { return std::unique_lock(mutex_); }
  /// For the work: returns once `ready` holds at a wake(), or it is cancelled.
  template <class F>
  void wait(std::unique_lock<std::mutex>& held, F ready) {
    wake_.wait(held, [&] { return cancelled_ || ready(); });
  }
  void wake() { wake_.notify_one(); }

 private:
  std::atomic<bool> cancelled_{false};
  std::atomic<bool> ended_{false};
  std::exception_ptr failure_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace hitstream
