#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <mutex>

#include "hitstream/framework/state/OrderedSink.h"

namespace hitstream::results {

/// Writes several files at once, since the system lets only one thread write to a file. Each gets its items in order,
/// on a thread of its own. No worker waits for them: the module's admits() asks hasRoom() instead.
template <class Item>
class WriterThreads {
 public:
  static constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max();

  struct File {
    std::function<void(Item&)> append;
    std::function<void()> close = [] {};
  };

  /// A file's thread calls `open` for its first item, and closes it after `length` items. `memory` is in bytes.
  WriterThreads(std::size_t memory, std::uint64_t length, std::function<File(std::uint64_t file)> open)
      : memory_(memory), length_(length), open_(std::move(open)) {}

  /// Whether an item may be begun that has `before` others before it, in all files. Those that are still being made
  /// count at the mean size: otherwise every stream would start as soon as there is room for one event.
  bool hasRoom(std::uint64_t before) const {
    const std::uint64_t submitted = submitted_;
    const std::uint64_t coming = (before - std::min(before, submitted)) * (submittedBytes_ / (submitted + 1));
    return waiting_ + coming < memory_ || failed_;
  }

  /// How many files are whole. After a failure, so many that nothing is held back.
  std::uint64_t closed() const { return failed_ ? kEndless / 2 : closed_.load(); }

  /// Every place in a file must come once, from 0. Throws if any write has failed.
  void submit(std::uint64_t file, std::uint64_t place, Item item, std::size_t bytes) {
    if (failed_) std::rethrow_exception(failure_);
    waiting_ += bytes + kOverhead;
    submittedBytes_ += bytes;
    ++submitted_;
    threadOf(file).sink.submit(place, Sized{std::move(item), bytes + kOverhead});
  }

  /// With no submit() under way: waits until everything is written, and closes the files that are still open.
  /// It can then be used again.
  void finish() {
    for (auto& [file, thread] : threads_) thread.sink.finish();
    if (failed_) std::rethrow_exception(failure_);
    for (auto& [file, thread] : threads_) {
      if (!thread.closed) thread.file.close();
    }
    threads_.clear();
    closed_ = 0;
    submitted_ = 0;
    submittedBytes_ = 0;
  }

 private:
  /// The bytes that even an empty item counts for.
  static constexpr std::size_t kOverhead = 1024;

  struct Sized {
    Item item;
    std::size_t bytes;
  };

  struct Thread {
    Thread(WriterThreads& owner, std::uint64_t number)
        : sink(kEndless, [this, &owner, number](Sized& next) { owner.write(*this, number, next); }) {}

    File file{};
    std::uint64_t written = 0;
    std::atomic<bool> closed = false;
    /// Last, so that its thread ends first.
    OrderedSink<Sized> sink;
  };

  /// It lasts until it has had all its items.
  Thread& threadOf(std::uint64_t file) {
    const std::scoped_lock lock(mutex_);
    if (!threads_.contains(file)) std::erase_if(threads_, [](const auto& other) { return other.second.closed.load(); });
    return threads_.try_emplace(file, *this, file).first->second;
  }

  void write(Thread& thread, std::uint64_t number, Sized& next) {
    if (failed_) return;
    try {
      if (thread.written == 0) thread.file = open_(number);
      thread.file.append(next.item);
      waiting_ -= next.bytes;
      if (++thread.written != length_) return;
      std::exchange(thread.file, {}).close();
      thread.closed = true;
      ++closed_;
    } catch (...) {
      std::call_once(failing_, [this] {
        failure_ = std::current_exception();
        failed_ = true;
      });
    }
  }

  std::size_t memory_;
  std::uint64_t length_;
  std::function<File(std::uint64_t)> open_;
  std::atomic<std::size_t> waiting_ = 0;
  std::atomic<std::uint64_t> submitted_ = 0;
  std::atomic<std::uint64_t> submittedBytes_ = 0;
  std::atomic<std::uint64_t> closed_ = 0;
  std::once_flag failing_;
  /// Set before failed_, and never again.
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  /// Last, so that they end first.
  std::map<std::uint64_t, Thread> threads_;
};

}  // namespace hitstream::results
