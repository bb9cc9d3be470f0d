#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "hitstream/results/WriterThreads.h"
#include "hitstream/results/hdf5/StoredEvent.h"

namespace hitstream::results {

/// One file after another. Each is opened by its first event, and closed when its time is up, whether or not another
/// event comes, or when it is full.
class Rotation {
 public:
  using File = WriterThreads<StoredEvent>::File;

  /// `open` gets the number of the file, from 0.
  Rotation(double seconds, std::uint64_t mostEvents, std::function<File(std::uint64_t)> open);
  Rotation(const Rotation&) = delete;
  Rotation& operator=(const Rotation&) = delete;
  ~Rotation() = default;

  /// These throw if a file could not be closed in the meantime.
  void append(StoredEvent& event);
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  void watch(const std::stop_token& stop);
  void closeFile();

  Clock::duration lifetime_;
  std::uint64_t mostEvents_;
  std::function<File(std::uint64_t)> open_;

  std::mutex mutex_;
  std::condition_variable_any opened_;
  std::optional<File> file_;
  Clock::time_point due_;
  std::uint64_t events_ = 0;
  std::uint64_t files_ = 0;
  std::exception_ptr failure_;
  /// Last, so that it ends first.
  std::jthread timer_;
};

}  // namespace hitstream::results
