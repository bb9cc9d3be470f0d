#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace hitstream::detail {

/// Holds the stored bytes of a zstd input, and decompresses the frames among them on other threads. It gives out only
/// frames that are sound and small. All others are left to the caller's decoder, which so meets damage as it would
/// alone.
class FramesAhead {
 public:
  /// Of a frame, both stored and decompressed. `pzstd -19` writes frames of 32 MiB.
  static constexpr std::size_t kLargestFrame = std::size_t{34} << 20;

  /// Reads stored bytes: 0 at the end. Given a time in milliseconds, it returns nothing if none come by then.
  using Fetch = std::function<std::optional<std::size_t>(std::span<std::byte>, std::optional<int> patience)>;

  struct Frame {
    std::size_t storedSize;
    std::span<const std::byte> plain;
  };

  /// `start` is what has been fetched already.
  FramesAhead(Fetch fetch, std::span<const std::byte> start, unsigned threads);
  FramesAhead(const FramesAhead&) = delete;
  FramesAhead& operator=(const FramesAhead&) = delete;
  ~FramesAhead();

  /// Waits for the next stored bytes. Empty at the end.
  std::span<const std::byte> peek();
  /// Moves past some of what peek() gave.
  void consume(std::size_t size);
  /// At the start of a frame: moves past it, if it can be given decompressed. That lasts until the next call.
  std::optional<Frame> take();
  /// Forgets all that was fetched.
  void clear();

 private:
  struct Batch;

  /// Adds to tail_. False if nothing came.
  bool fetchMore(std::optional<int> patience);
  /// Starts batches, until there is one for each thread or the input stalls.
  void lookAhead();
  /// Starts one with the whole frames in tail_. False if there is none.
  bool startBatch();
  void dropFinished();

  Fetch fetch_;
  unsigned threads_;
  std::deque<std::unique_ptr<Batch>> batches_;
  /// Fresh pages cost more than filling them.
  std::vector<std::unique_ptr<Batch>> spare_;
  /// What follows the batches, from tailUsed_ on.
  std::vector<std::byte> tail_;
  std::size_t tailUsed_ = 0;
};

}  // namespace hitstream::detail
