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
constexpr std::size_t kCopyAlignment = 256;
constexpr std::size_t kMostLandingGrowth = 16;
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

const std::byte* Staging::borrow(std::span<const std::byte> bytes, const std::byte* range) {
  const auto fits = [&](std::size_t size) { return !landings_.empty() && landed_ + size <= landings_.back().size(); };
  Loan* last = loans_.empty() ? nullptr : &loans_.back();
  if (last != nullptr && last->range == range && std::to_address(last->host.end()) == bytes.data() &&
      fits(bytes.size())) {
    last->host = {last->host.data(), last->host.size() + bytes.size()};
  } else {
    // A copy is fastest between addresses that are aligned alike.
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(bytes.data()) % kCopyAlignment;
    if (!fits(2 * kCopyAlignment + bytes.size())) {
      const std::size_t grown = bodyBytes_ == 0 ? 0 : std::max({2 * bodyBytes_, 2 * bytes.size(), 2 * landed_});
      landings_.push_back(device_.allocator(Memory::Device).allocate(std::max(grown, offset + bytes.size()), queue_));
      landed_ = 0;
    }
    landed_ = roundUp(landed_, kCopyAlignment) + offset;
    loans_.push_back({range, bytes, landings_.back().data() + landed_});
  }
  return landings_.back().data() + std::exchange(landed_, landed_ + bytes.size());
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
  for (const Loan& loan : loans_)
    queue_.driver().upload(queue_.stream(), loan.device, loan.host.data(), loan.host.size());
  loans_.clear();
  for (; sent_ < opened_; ++sent_) {
    const Chunk& chunk = chunks_[sent_];
    queue_.driver().upload(queue_.stream(), chunk.device.data() + chunk.begin, chunk.host.data() + chunk.begin,
                           chunk.end - chunk.begin);
  }
}

void Staging::reset() {
  loans_.clear();
  landed_ = 0;
  // The last is the largest.
  const bool keepsOne =
      bodyBytes_ != 0 && !landings_.empty() && landings_.back().size() <= kMostLandingGrowth * bodyBytes_;
  landings_.erase(landings_.begin(), landings_.end() - (keepsOne ? 1 : 0));
  for (const Buffer& landing : landings_) landing.poison();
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
  loans_.clear();
  landings_.clear();
  sent_ = opened_ = 0;
  chunks_.clear();
}

}  // namespace hitstream
