#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "hitstream/base/Error.h"

namespace hitstream {

/// Passes what an output module makes of each event to a thread of its own, in event order. No worker waits for it:
/// the module's admits() holds new events back instead, which bounds the memory.
template <class T>
class OrderedSink {
 public:
  /// `window` is how far the events that start may be ahead of those that are written.
  OrderedSink(std::uint64_t window, std::function<void(T&)> write)
      : window_(window), write_(std::move(write)), thread_([this] { run(); }) {}
  OrderedSink(const OrderedSink&) = delete;
  OrderedSink& operator=(const OrderedSink&) = delete;
  ~OrderedSink() { stop(); }

  bool admits(std::uint64_t ordinal) const { return ordinal < written_ + window_ || failed_; }

  /// Every ordinal of the timed run must come once; give nothing for an event that is left out. Throws if an earlier
  /// write has failed.
  void submit(std::uint64_t ordinal, std::optional<T> item) { enter(ordinal, std::move(item)); }
  void leaveOut(std::uint64_t ordinal) { enter(ordinal, std::nullopt); }

  /// Waits until everything is written. Throws if a write has failed, or if an ordinal never came.
  void finish() {
    stop();
    if (failure_) std::rethrow_exception(failure_);
    if (!failed_ && !waiting_.empty()) {
      throw Error("{} events are not written, since that with the ordinal {} never came", waiting_.size(),
                  written_.load());
    }
  }

 private:
  template <class Item>
  void enter(std::uint64_t ordinal, Item&& item) {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (failed_) return;
    waiting_.emplace(ordinal, std::forward<Item>(item));
    if (ordinal == written_) arrived_.notify_one();
  }

  void run() {
    std::unique_lock lock(mutex_);
    while (true) {
      arrived_.wait(lock, [this] { return stopping_ || waiting_.contains(written_); });
      auto next = waiting_.extract(written_);
      if (next.empty()) return;
      lock.unlock();
      try {
        if (next.mapped()) write_(*next.mapped());
      } catch (...) {
        lock.lock();
        failure_ = std::current_exception();
        failed_ = true;
        return;
      }
      next = {};
      lock.lock();
      ++written_;
    }
  }

  void stop() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    arrived_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

  std::uint64_t window_;
  std::function<void(T&)> write_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<std::uint64_t, std::optional<T>> waiting_;
  std::atomic<std::uint64_t> written_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace hitstream
