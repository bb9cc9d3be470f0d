#pragma once

#include <cstddef>
#include <vector>

#include "hitstream/device/Device.h"

namespace hitstream {

constexpr std::size_t roundUp(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }

/// Memory that lives for one event, or one batch. It is cut from equal chunks that the arena keeps, so the usual
/// request touches neither the allocator's lock nor the driver. When one arena of a device needs another chunk, the
/// others take one too, so that a warm-up need not show the largest event to every slot.
class Arena {
 public:
  Arena(Device& device, Memory kind, Queue queue, unsigned events);

  std::byte* allocate(std::size_t bytes);

  /// Takes everything back. The device must have finished with pinned memory.
  void reset();

  /// Returns the chunks to the allocator as well.
  void release();

  /// Sizes the chunks for another number of events. Only after release().
  void resize(unsigned events);

 private:
  struct Chunk {
    Buffer buffer;
    std::size_t used;
  };

  CachingAllocator& allocator_;
  std::atomic<unsigned>& chunkMark_;
  Queue queue_;
  std::size_t chunkBytes_ = 0;
  std::vector<Chunk> chunks_;
  /// Requests larger than a chunk.
  std::vector<Buffer> singles_;
};

}  // namespace hitstream
