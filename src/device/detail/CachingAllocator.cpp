#include "hitstream/device/detail/CachingAllocator.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace hitstream {

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  if (this != &other) {
    release();
    allocator_ = std::move(other.allocator_);
    queue_ = std::move(other.queue_);
    data_ = other.data_;
    size_ = other.size_;
  }
  return *this;
}

void Buffer::release() noexcept {
  if (allocator_) allocator_->recycle(data_, size_, queue_);
}

void Buffer::poison() const {
  if (!allocator_->options_.poison) return;
  if (allocator_->kind_ == Memory::Device) {
    queue_.driver().fill(queue_.stream(), data_, kPoison, size_);
  } else {
    std::memset(data_, std::to_integer<int>(kPoison), size_);
  }
}

CachingAllocator::CachingAllocator(std::shared_ptr<Context> context, Memory kind, AllocatorOptions options)
    : context_(std::move(context)), kind_(kind), options_(options) {}

CachingAllocator::~CachingAllocator() { emptyCache(); }

std::size_t CachingAllocator::sizeClass(std::size_t bytes) {
  constexpr std::size_t kSmallest = 256;
  // Rounding up would wrap around, to a block that is too small.
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) return bytes;
  const std::size_t step = std::max(kSmallest, std::bit_floor(bytes) / 4);
  return std::max(kSmallest, (bytes + step - 1) / step * step);
}

Buffer CachingAllocator::allocate(std::size_t bytes, const Queue& queue) {
  if (&queue.context() != context_.get()) throw Error("memory was asked for with a queue of another device");
  const std::size_t size = options_.caching ? sizeClass(bytes) : std::max<std::size_t>(bytes, 1);
  std::byte* data = reuse(size, queue);
  if (data == nullptr) data = fromReserve(size);
  if (data == nullptr) data = fromDriver(size);
  if (data == nullptr) {
    emptyCache();
    data = fromDriver(size);
  }
  if (data == nullptr) {
    const bool limited = options_.totalLimit != AllocatorOptions{}.totalLimit;
    throw OutOfMemory("out of {} memory on {}: {} bytes are needed, with {} in use{}",
                      kind_ == Memory::Device ? "device" : "pinned host", context_->driver().name(), size,
                      statistics().heldBytes, limited ? fmt::format(" and a limit of {}", options_.totalLimit) : "");
  }
  Buffer buffer(shared_from_this(), queue, data, size);
  buffer.poison();
  return buffer;
}

std::byte* CachingAllocator::reuse(std::size_t size, const Queue& queue) {
  // Asking a fence is a driver call, so blocks leave the cache while they are examined.
  Cache examined;
  const auto putBack = [&](bool reused) {
    const std::scoped_lock lock(mutex_);
    cache_.merge(examined);
    if (reused) {
      statistics_.cachedBytes -= size;
      ++statistics_.reuses;
    }
  };
  while (true) {
    Cache::iterator candidate;
    {
      const std::scoped_lock lock(mutex_);
      const auto oldest = cache_.lower_bound(size);
      if (oldest == cache_.end() || oldest->first != size) break;
      candidate = examined.insert(cache_.extract(oldest));
    }
    // The order of a queue protects device memory, but the host writes to pinned memory at once.
    bool free = kind_ == Memory::Device && candidate->second.queue == queue.id();
    try {
      free = free || candidate->second.lastUse.reached();
    } catch (...) {
      putBack(false);
      throw;
    }
    if (free) {
      std::byte* data = candidate->second.data;
      examined.erase(candidate);
      putBack(true);
      return data;
    }
  }
  putBack(false);
  return nullptr;
}

void CachingAllocator::reserve() {
  constexpr std::size_t kShare = 8;
  constexpr std::size_t kLeast = std::size_t{64} << 20;
  const std::size_t held = statistics().heldBytes;
  const std::size_t size = sizeClass(std::max(kLeast, held / kShare));
  Driver& driver = context_->driver();
  if (!options_.caching || driver.isHost() || !reserve_.bytes.empty() ||
      size > std::min(driver.freeMemory(), options_.totalLimit - held) / kShare) {
    return;
  }
  if (std::byte* data = fromDriver(size)) reserve_ = {{data, size}};
}

std::byte* CachingAllocator::fromReserve(std::size_t size) {
  const std::scoped_lock lock(mutex_);
  if (size > reserve_.bytes.size() - reserve_.used) return nullptr;
  ++reserve_.blocks;
  ++statistics_.reuses;
  return &reserve_.bytes[std::exchange(reserve_.used, reserve_.used + size)];
}

std::byte* CachingAllocator::fromDriver(std::size_t size) {
  {
    const std::scoped_lock lock(mutex_);
    if (size > options_.totalLimit - statistics_.heldBytes) return nullptr;
    statistics_.heldBytes += size;
  }
  const auto settle = [&](const void* data) {
    const std::scoped_lock lock(mutex_);
    if (data == nullptr) {
      statistics_.heldBytes -= size;
    } else {
      ++statistics_.driverAllocations;
      statistics_.peakBytes = std::max(statistics_.peakBytes, statistics_.heldBytes);
    }
  };
  void* data = nullptr;
  try {
    data = context_->driver().allocate(kind_, size);
  } catch (...) {
    settle(nullptr);
    throw;
  }
  settle(data);
  return static_cast<std::byte*>(data);
}

void CachingAllocator::toDriver(std::byte* data, std::size_t size) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    if (std::less_equal<>()(reserve_.bytes.data(), data) &&
        std::less<>()(data, std::to_address(reserve_.bytes.end()))) {
      if (--reserve_.blocks != 0) return;
      data = reserve_.bytes.data();
      size = std::exchange(reserve_, {}).bytes.size();
    }
  }
  context_->attempt([&](Driver& driver) { driver.release(kind_, data); });
  const std::scoped_lock lock(mutex_);
  statistics_.heldBytes -= size;
}

void CachingAllocator::recycle(std::byte* data, std::size_t size, const Queue& queue) noexcept {
  Cache entry;
  const bool fenced = context_->attempt([&](Driver& driver) {
    if (options_.poison && kind_ == Memory::Device) driver.fill(queue.stream(), data, kPoison, size);
    if (options_.caching) entry.emplace(size, Block{data, queue.id(), queue.record()});
  });
  if (fenced && options_.caching) {
    const std::scoped_lock lock(mutex_);
    if (statistics_.cachedBytes + size <= options_.cacheLimit) {
      statistics_.cachedBytes += size;
      cache_.merge(entry);
      return;
    }
  }
  toDriver(data, size);
}

void CachingAllocator::emptyCache() noexcept {
  Cache blocks;
  std::span<std::byte> unused;
  {
    const std::scoped_lock lock(mutex_);
    if (reserve_.blocks == 0) unused = std::exchange(reserve_, {}).bytes;
    blocks.swap(cache_);
    for (const auto& entry : blocks) statistics_.cachedBytes -= entry.first;
  }
  for (const auto& [size, block] : blocks) toDriver(block.data, size);
  if (!unused.empty()) toDriver(unused.data(), unused.size());
}

AllocatorStatistics CachingAllocator::statistics() const {
  const std::scoped_lock lock(mutex_);
  return statistics_;
}

}  // namespace hitstream
