#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "hitstream/device/Device.h"

namespace hitstream {

constexpr std::size_t roundUp(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }

/// Memory that lives for one event, or one batch. It is cut from equal chunks that the arena keeps, so the usual
/// request touches neither the allocator's lock nor the driver. Requests larger than a chunk are cut from one
/// kept block. When one arena of a device needs more of either, the others take that too, so that a warm-up need not
/// show the largest event to every slot.
class Arena {
 public:
  Arena(Device& device, Memory kind, Queue queue, unsigned events);

  std::byte* allocate(std::size_t bytes);

  /// Takes everything back. The device must have finished with pinned memory.
  void reset();

  /// Ends a warm-up, as reset() does a batch. From now on the arenas keep more only when a need lasts, since all of
  /// them would call the driver for it. A passing need is met by the allocator's cache.
  void settle();

  /// Returns the chunks to the allocator as well.
  void release();

  /// Sizes the chunks for another number of events. Only after release().
  void resize(unsigned events);

 private:
  struct Chunk {
    Buffer buffer;
    std::size_t used;
  };

  struct Need {
    std::size_t chunks = 0;
    std::size_t largeBytes = 0;
  };

  void learn();

  CachingAllocator& allocator_;
  Device::Marks& marks_;
  Queue queue_;
  Memory kind_;
  std::size_t chunkBytes_ = 0;
  std::vector<Chunk> chunks_;
  std::optional<Chunk> large_;
  /// Large requests for which that had no room.
  std::vector<Buffer> singles_;
  /// What these events need, and what those before them needed.
  Need need_;
  Need lastNeed_;
  bool settled_ = false;
  /// How many batches in a row have needed more than is kept.
  unsigned exceeded_ = 0;
};

}  // namespace hitstream
