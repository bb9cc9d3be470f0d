#include "hitstream/device/detail/Arena.h"

#include <algorithm>

namespace hitstream {
namespace {
constexpr std::size_t kAlignment = 256;
constexpr std::size_t kChunkBytesPerEvent = std::size_t{4} << 20;
/// What an unusually large event needs beyond this goes back to the allocator.
constexpr unsigned kMaxKeptChunks = 7;
}  // namespace

Arena::Arena(Device& device, Memory kind, Queue queue, unsigned events)
    : allocator_(device.allocator(kind)), chunkMark_(device.chunkMark(kind)), queue_(std::move(queue)) {
  resize(events);
}

void Arena::resize(unsigned events) { chunkBytes_ = allocator_.options().caching ? kChunkBytesPerEvent * events : 0; }

std::byte* Arena::allocate(std::size_t bytes) {
  const std::size_t size = roundUp(std::max<std::size_t>(bytes, 1), kAlignment);
  if (size > chunkBytes_) return singles_.emplace_back(allocator_.allocate(bytes, queue_)).data();
  auto chunk = std::ranges::find_if(chunks_, [&](const Chunk& c) { return c.used + size <= c.buffer.size(); });
  if (chunk == chunks_.end()) {
    chunk = chunks_.insert(chunk, {allocator_.allocate(chunkBytes_, queue_), 0});
    const unsigned count = std::min(static_cast<unsigned>(chunks_.size()), kMaxKeptChunks);
    for (unsigned mark = chunkMark_; mark < count && !chunkMark_.compare_exchange_weak(mark, count);) {
    }
  }
  chunk->used += size;
  return chunk->buffer.data() + chunk->used - size;
}

void Arena::reset() {
  singles_.clear();
  while (chunks_.size() > kMaxKeptChunks) chunks_.pop_back();
  for (Chunk& chunk : chunks_) {
    chunk.used = 0;
    chunk.buffer.poison();
  }
  try {
    while (chunks_.size() < chunkMark_.load(std::memory_order_relaxed)) {
      chunks_.push_back({allocator_.allocate(chunkBytes_, queue_), 0});
    }
  } catch (const OutOfMemory&) {
    // Memory is too short for taking it ahead of need.
    chunkMark_ = 0;
  }
}

void Arena::release() {
  singles_.clear();
  chunks_.clear();
  // Memory is short, so none is to be taken ahead of need.
  chunkMark_ = 0;
}

}  // namespace hitstream
