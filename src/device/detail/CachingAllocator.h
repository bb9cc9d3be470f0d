#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "hitstream/base/Error.h"
#include "hitstream/device/detail/Queue.h"

namespace hitstream {

/// The byte that poisoned memory holds. It makes floats NaN and indices enormous.
inline constexpr std::byte kPoison{0xff};

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

struct AllocatorOptions {
  /// False passes every request to the driver at its exact size, so that sanitizers see each buffer.
  bool caching = true;
  /// Fills fresh and freed memory with kPoison.
  bool poison = false;
  /// The most that is kept for reuse, in bytes. Giving memory back waits for the whole device.
  std::size_t cacheLimit = std::size_t{4} << 30;
  /// The most that is held from the driver, in use or cached, in bytes.
  std::size_t totalLimit = std::numeric_limits<std::size_t>::max();
};

struct AllocatorStatistics {
  std::uint64_t reuses = 0;
  std::uint64_t driverAllocations = 0;
  std::size_t heldBytes = 0;  ///< in use or cached
  std::size_t cachedBytes = 0;
  std::size_t peakBytes = 0;  ///< of heldBytes
};

class CachingAllocator;

/// Memory for the work of one queue. Destroying it does not wait: the memory is reused only after the work that had
/// been enqueued there. Work on other queues must have finished by then.
class Buffer {
 public:
  Buffer(Buffer&& other) noexcept = default;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer() { release(); }

  std::byte* data() const { return data_; }
  /// At least what was asked for.
  std::size_t size() const { return size_; }

  /// Fills the buffer with kPoison, if the allocator was asked to. The device must not be using pinned memory.
  void poison() const;

 private:
  friend class CachingAllocator;
  Buffer(std::shared_ptr<CachingAllocator> allocator, Queue queue, std::byte* data, std::size_t size)
      : allocator_(std::move(allocator)), queue_(std::move(queue)), data_(data), size_(size) {}
  void release() noexcept;

  std::shared_ptr<CachingAllocator> allocator_;
  Queue queue_;
  std::byte* data_;
  std::size_t size_;
};

/// A stream-ordered pool of one kind of memory on one device. No driver call or destructor runs under its lock.
class CachingAllocator : public std::enable_shared_from_this<CachingAllocator> {
 public:
  CachingAllocator(std::shared_ptr<Context> context, Memory kind, AllocatorOptions options);
  CachingAllocator(const CachingAllocator&) = delete;
  CachingAllocator& operator=(const CachingAllocator&) = delete;
  ~CachingAllocator();

  /// Short of memory, it empties the cache and tries again, and then throws OutOfMemory.
  Buffer allocate(std::size_t bytes, const Queue& queue);

  /// Takes a share of what it holds from the driver once more, if memory is ample, and serves later misses from that.
  /// No other thread may use the allocator meanwhile.
  void reserve();

  void emptyCache() noexcept;
  AllocatorStatistics statistics() const;
  const AllocatorOptions& options() const { return options_; }

  /// The size of the blocks that serve a request: four classes for each power of two.
  static std::size_t sizeClass(std::size_t bytes);

 private:
  friend class Buffer;

  struct Block {
    std::byte* data;
    std::uint64_t queue;
    Fence lastUse;
  };
  using Cache = std::multimap<std::size_t, Block>;

  /// One allocation that is cut into blocks. It goes back to the driver when they all have.
  struct Reserve {
    std::span<std::byte> bytes;
    std::size_t used = 0;
    std::size_t blocks = 0;
  };

  std::byte* fromReserve(std::size_t size);
  std::byte* reuse(std::size_t size, const Queue& queue);
  std::byte* fromDriver(std::size_t size);
  void toDriver(std::byte* data, std::size_t size) noexcept;
  void recycle(std::byte* data, std::size_t size, const Queue& queue) noexcept;

  std::shared_ptr<Context> context_;
  Memory kind_;
  AllocatorOptions options_;
  mutable std::mutex mutex_;
  Cache cache_;
  Reserve reserve_;
  AllocatorStatistics statistics_;
};

}  // namespace hitstream
