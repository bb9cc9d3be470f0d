#pragma once

#include <atomic>
#include <memory>

#include "hitstream/device/detail/CachingAllocator.h"
#include "hitstream/device/detail/Queue.h"

namespace hitstream {

/// One GPU, or the CPU, with its pools of memory.
class Device {
 public:
  /// options.totalLimit applies to device memory alone.
  explicit Device(std::unique_ptr<Driver> driver, AllocatorOptions options = {});

  Driver& driver() const { return context_->driver(); }
  Queue makeQueue() const { return Queue(context_); }
  CachingAllocator& allocator(Memory kind) const { return kind == Memory::Device ? *device_ : *pinned_; }

  /// The most chunks that an arena of this device has needed for an event. See Arena.
  std::atomic<unsigned>& chunkMark(Memory kind) { return kind == Memory::Device ? deviceChunks_ : pinnedChunks_; }

  /// Returns the cached memory to the driver, and throws the first failure that a destructor had to keep quiet about.
  void shutDown();

 private:
  std::shared_ptr<Context> context_;
  std::shared_ptr<CachingAllocator> device_;
  std::shared_ptr<CachingAllocator> pinned_;
  std::atomic<unsigned> deviceChunks_{0};
  std::atomic<unsigned> pinnedChunks_{0};
};

}  // namespace hitstream
