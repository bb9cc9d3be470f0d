#include "hitstream/device/detail/Arena.h"

#include <algorithm>

namespace hitstream {
namespace {
constexpr std::size_t kAlignment = 256;
constexpr std::size_t kChunkBytesPerEvent = std::size_t{4} << 20;
/// A batch needs pinned memory only for what it has filled, and pinning takes a second for each GB.
constexpr std::size_t kPinnedBytesPerEventOfBatch = std::size_t{1} << 20;
/// More than this is kept only if it is needed twice in a row, so what one large event needs goes back to the
/// allocator.
constexpr std::size_t kReadilyKeptChunks = 7;
/// After a warm-up, a need lasts if so many batches of one arena have it in a row.
constexpr unsigned kLastingBatches = 8;

/// Beyond that a mark rises in steps, which leave room for events that are a little larger.
void raiseMark(std::atomic<std::size_t>& mark, std::size_t need, std::size_t spare) {
  for (std::size_t old = mark; old < need && !mark.compare_exchange_weak(old, need + spare);) {
  }
}
}  // namespace

Arena::Arena(Device& device, Memory kind, Queue queue, unsigned events)
    : allocator_(device.allocator(kind)), marks_(device.marks(kind)), queue_(std::move(queue)), kind_(kind) {
  resize(events);
}

void Arena::resize(unsigned events) {
  const std::size_t perEvent =
      kind_ == Memory::Pinned && events > 1 ? kPinnedBytesPerEventOfBatch : kChunkBytesPerEvent;
  chunkBytes_ = allocator_.options().caching ? perEvent * events : 0;
}

std::byte* Arena::allocate(std::size_t bytes) {
  const std::size_t size = roundUp(std::max<std::size_t>(bytes, 1), kAlignment);
  const auto fits = [&](const Chunk& chunk) { return chunk.used + size <= chunk.buffer.size(); };
  const auto cut = [&](Chunk& chunk) { return chunk.buffer.data() + std::exchange(chunk.used, chunk.used + size); };
  if (size > chunkBytes_) {
    need_.largeBytes += size;
    return large_ && fits(*large_) ? cut(*large_) : singles_.emplace_back(allocator_.allocate(bytes, queue_)).data();
  }
  auto chunk = std::ranges::find_if(chunks_, fits);
  if (chunk == chunks_.end()) {
    chunk = chunks_.insert(chunk, {allocator_.allocate(chunkBytes_, queue_), 0});
    if (!settled_) raiseMark(marks_.chunks, std::min(chunks_.size(), kReadilyKeptChunks), 0);
  }
  need_.chunks = std::max(need_.chunks, static_cast<std::size_t>(chunk - chunks_.begin()) + 1);
  return cut(*chunk);
}

void Arena::learn() {
  const std::size_t chunks = std::min(need_.chunks, lastNeed_.chunks);
  const std::size_t largeBytes =
      std::min(need_.largeBytes, std::max(lastNeed_.largeBytes, kReadilyKeptChunks * chunkBytes_));
  const bool usual = largeBytes == need_.largeBytes || lastNeed_.largeBytes != 0;
  lastNeed_ = std::exchange(need_, {});
  exceeded_ = lastNeed_.chunks > marks_.chunks || lastNeed_.largeBytes > marks_.largeBytes ? exceeded_ + 1 : 0;
  if (chunkBytes_ == 0 || (settled_ && exceeded_ < kLastingBatches)) return;
  raiseMark(marks_.chunks, std::min(chunks, kReadilyKeptChunks), 0);
  if (chunks > kReadilyKeptChunks) raiseMark(marks_.chunks, chunks + chunks / 4, chunks / 4);
  if (usual) raiseMark(marks_.largeBytes, largeBytes + largeBytes / 4, largeBytes / 2);
}

void Arena::reset() {
  learn();
  singles_.clear();
  const std::size_t chunks = marks_.chunks.load(std::memory_order_relaxed);
  const std::size_t largeBytes = marks_.largeBytes.load(std::memory_order_relaxed);
  while (chunks_.size() > std::max(chunks, settled_ ? 1 : kReadilyKeptChunks)) chunks_.pop_back();
  if (large_ && (largeBytes == 0 || large_->buffer.size() < largeBytes)) large_.reset();
  const auto empty = [](Chunk& chunk) {
    chunk.used = 0;
    chunk.buffer.poison();
  };
  std::ranges::for_each(chunks_, empty);
  if (large_) empty(*large_);
  try {
    while (chunks_.size() < chunks) chunks_.push_back({allocator_.allocate(chunkBytes_, queue_), 0});
    if (!large_ && largeBytes != 0) large_.emplace(Chunk{allocator_.allocate(largeBytes, queue_), 0});
  } catch (const OutOfMemory&) {
    // Memory is too short for taking it ahead of need.
    marks_.chunks = marks_.largeBytes = 0;
  }
}

void Arena::settle() {
  reset();
  settled_ = true;
}

void Arena::release() {
  singles_.clear();
  chunks_.clear();
  // Memory is short, so none is to be taken ahead of need.
  marks_.chunks = marks_.largeBytes = 0;
  large_.reset();
  need_ = lastNeed_ = {};
  settled_ = false;
}

}  // namespace hitstream
