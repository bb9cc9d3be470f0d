#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "hitstream/device/Device.h"

namespace hitstream {

/// Bytes that the host fills, and where they will be on the device.
struct Mirrored {
  std::byte* host;
  std::byte* device;
};

/// Gathers everything that a batch sends to the device in pinned memory, so that one copy takes it all.
class Staging {
 public:
  Staging(Device& device, Queue queue, unsigned events);

  /// Aligned to 16 bytes. The device's side lasts until reset().
  Mirrored stage(std::size_t bytes);

  /// Where bytes that lie in the pinned range `range` will be on the device, at the same offset from a multiple of 16.
  /// They are not touched, and those that follow each other go in one copy.
  const std::byte* borrow(std::span<const std::byte> bytes, const std::byte* range);

  /// The place for the launches' arguments; once for each send(). For a given size it does not depend on what else
  /// was staged, which is what lets a graph be replayed.
  Mirrored stageArguments(std::size_t bytes);

  /// Enqueues the copy of what was staged since the last call.
  void send();

  /// Takes everything back. The copies must have finished.
  void reset();

  /// Returns the memory to the allocators as well.
  void release();

  /// Sizes the chunks for another number of events. Only after release().
  void resize(unsigned events);

 private:
  struct Chunk {
    Buffer host;
    Buffer device;
    std::size_t begin;
    std::size_t end;
  };

  struct Loan {
    const std::byte* range;
    std::span<const std::byte> host;
    std::byte* device;
  };

  /// Starts on a chunk with room for `bytes` after its head.
  void open(std::size_t bytes);

  Device& device_;
  Queue queue_;
  /// Kept free at the start of each chunk, for arguments.
  std::size_t headBytes_ = 0;
  std::size_t bodyBytes_ = 0;
  std::vector<Chunk> chunks_;
  /// Chunks below sent_ are on their way; those from there to opened_ are being filled.
  std::size_t sent_ = 0;
  std::size_t opened_ = 0;

  /// Where borrowed bytes go. The last is being filled, up to landed_.
  std::vector<Buffer> landings_;
  std::size_t landed_ = 0;
  /// Not sent yet.
  std::vector<Loan> loans_;
};

}  // namespace hitstream
