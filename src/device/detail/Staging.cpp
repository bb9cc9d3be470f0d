#include "hitstream/device/detail/Staging.h"

#include <algorithm>
#include <utility>

#include "hitstream/device/detail/Arena.h"

namespace hitstream {
namespace {
constexpr std::size_t kStagingAlignment = 16;
constexpr std::size_t kStagingBytesPerEvent = std::size_t{512} << 10;
constexpr std::size_t kHeadBytesPerEvent = std::size_t{16} << 10;
constexpr std::size_t kMaxKeptStagingChunks = 4;
}  // namespace

Staging::Staging(Device& device, Queue queue, unsigned events) : device_(device), queue_(std::move(queue)) {
  resize(events);
}

void Staging::resize(unsigned events) {
  const bool caching = device_.allocator(Memory::Device).options().caching;
  headBytes_ = caching ? kHeadBytesPerEvent * events : 0;
  bodyBytes_ = caching ? kStagingBytesPerEvent * events - headBytes_ : 0;
}

void Staging::open(std::size_t bytes) {
  const auto next = chunks_.begin() + static_cast<std::ptrdiff_t>(opened_);
  const auto fits = [&](const Chunk& chunk) { return headBytes_ + bytes <= chunk.host.size(); };
  if (const auto spare = std::find_if(next, chunks_.end(), fits); spare != chunks_.end()) {
    std::rotate(next, spare, spare + 1);
  } else {
    const std::size_t size = headBytes_ + std::max(bytes, bodyBytes_);
    chunks_.insert(next, {device_.allocator(Memory::Pinned).allocate(size, queue_),
                          device_.allocator(Memory::Device).allocate(size, queue_), 0, 0});
  }
  Chunk& chunk = chunks_[opened_++];
  chunk.begin = chunk.end = headBytes_;
}

Mirrored Staging::stage(std::size_t bytes) {
  const std::size_t size = roundUp(std::max<std::size_t>(bytes, 1), kStagingAlignment);
  if (opened_ == sent_ || chunks_[opened_ - 1].end + size > chunks_[opened_ - 1].host.size()) open(size);
  Chunk& chunk = chunks_[opened_ - 1];
  const std::size_t offset = std::exchange(chunk.end, chunk.end + size);
  return {chunk.host.data() + offset, chunk.device.data() + offset};
}

Mirrored Staging::stageArguments(std::size_t bytes) {
  const std::size_t size = roundUp(bytes, kStagingAlignment);
  if (size > headBytes_) return stage(bytes);
  if (opened_ == sent_) open(0);
  Chunk& chunk = chunks_[sent_];
  chunk.begin = headBytes_ - size;
  return {chunk.host.data() + chunk.begin, chunk.device.data() + chunk.begin};
}

void Staging::send() {
  for (; sent_ < opened_; ++sent_) {
    const Chunk& chunk = chunks_[sent_];
    queue_.driver().upload(queue_.stream(), chunk.device.data() + chunk.begin, chunk.host.data() + chunk.begin,
                           chunk.end - chunk.begin);
  }
}

void Staging::reset() {
  sent_ = opened_ = 0;
  std::erase_if(chunks_, [this](const Chunk& chunk) {
    return bodyBytes_ == 0 || chunk.host.size() > kMaxKeptStagingChunks * (headBytes_ + bodyBytes_);
  });
  while (chunks_.size() > kMaxKeptStagingChunks) chunks_.pop_back();
  for (const Chunk& chunk : chunks_) {
    chunk.host.poison();
    chunk.device.poison();
  }
}

void Staging::release() {
  sent_ = opened_ = 0;
  chunks_.clear();
}

}  // namespace hitstream
