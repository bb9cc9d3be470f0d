#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "WriterStreams.h"
#include "hitstream/phase1/RawReader.h"

namespace hitstream::pixel {

/// A FIFO as one endless row of events, from one writer after another. Damage ends a writer's stream: it is logged and
/// counted, and what else that writer sends is dropped. One thread reads it.
class FollowedPipe {
 public:
  /// Throws InputError unless `path` is a FIFO.
  explicit FollowedPipe(std::string path) : path_(std::move(path)), streams_(path_) {}

  /// Waits for the event with this entry, or throws ReadCancelled.
  HeldEvent read(std::uint64_t entry, const ReaderOptions& options);

  /// Any thread may ask.
  std::uint64_t damagedStreams() const { return damaged_; }

 private:
  /// Nothing if the stream has ended.
  std::optional<HeldEvent> next();

  std::string path_;
  WriterStreams streams_;
  std::optional<RawReader> reader_;
  bool streamIsOver_ = false;
  std::uint64_t events_ = 0;
  std::atomic<std::uint64_t> damaged_ = 0;
};

}  // namespace hitstream::pixel
