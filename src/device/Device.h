#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "hitstream/device/detail/CachingAllocator.h"
#include "hitstream/device/detail/PinnedRanges.h"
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

  /// What the arenas of this device keep between events. See Arena.
  struct Marks {
    std::atomic<std::size_t> chunks{0};
    std::atomic<std::size_t> largeBytes{0};
  };
  Marks& marks(Memory kind) { return kind == Memory::Device ? deviceMarks_ : pinnedMarks_; }
  PinnedRanges& pinnedRanges() { return pinnedRanges_; }
  Context& context() const { return *context_; }

  /// Returns the cached memory to the driver, and throws the first failure that a destructor had to keep quiet about.
  void shutDown();

 private:
  std::shared_ptr<Context> context_;
  std::shared_ptr<CachingAllocator> device_;
  std::shared_ptr<CachingAllocator> pinned_;
  Marks deviceMarks_;
  Marks pinnedMarks_;
  PinnedRanges pinnedRanges_;
};

/// Lets the GPUs among `devices` fetch these bytes by themselves, for as long as the result lives; see
/// Recorder::borrow(). Null if there is none, or if the memory cannot be pinned, which costs only time.
std::shared_ptr<void> pinForDevices(std::span<const std::shared_ptr<Device>> devices, std::span<const std::byte> bytes);

}  // namespace hitstream
