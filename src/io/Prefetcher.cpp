#include "hitstream/io/Prefetcher.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace hitstream {
namespace {

/// The kernel copies fastest between pages that are aligned alike.
constexpr std::align_val_t kPageAlignment{4096};

struct FreePages {
  void operator()(std::byte* memory) const { ::operator delete(memory, kPageAlignment); }
};
using Pages = std::unique_ptr<std::byte, FreePages>;

Pages allocatePages(std::size_t size) { return Pages(static_cast<std::byte*>(::operator new(size, kPageAlignment))); }

/// Each chunk is one huge page, where the system gives those, which spares a miss of the TLB at every look into it.
std::shared_ptr<std::byte> allocateBlock(std::size_t size) {
  static constexpr std::align_val_t kAlignment{kChunkBytes};
  const std::size_t chunkBytes = size - kHeadroomBytes;
  std::shared_ptr<std::byte> all(static_cast<std::byte*>(::operator new(kChunkBytes + chunkBytes, kAlignment)),
                                 [](std::byte* memory) { ::operator delete(memory, kAlignment); });
  madvise(all.get() + kChunkBytes, chunkBytes, MADV_HUGEPAGE);
  return {all, all.get() + kChunkBytes - kHeadroomBytes};
}

}  // namespace

struct BlockPool::Shelf {
  std::mutex mutex;
  /// It has room for all that were made, so that giving one back cannot fail.
  std::vector<std::byte*> free;
  std::vector<std::shared_ptr<std::byte>> made;
  std::size_t blockBytes = 0;
  Pin pin;
  std::vector<std::shared_ptr<void>> pins;
};

BlockPool::BlockPool(Pin pin, unsigned chunks) : shelf_(std::make_shared<Shelf>()) {
  shelf_->blockBytes = kHeadroomBytes + chunks * kChunkBytes;
  shelf_->pin = std::move(pin);
}

Block BlockPool::take(std::size_t size) const {
  if (size > shelf_->blockBytes) return {allocatePages(size), size};
  std::byte* memory = nullptr;
  bool isNew = false;
  {
    const std::scoped_lock lock(shelf_->mutex);
    isNew = shelf_->free.empty();
    if (isNew) {
      shelf_->free.reserve(2 * shelf_->made.size() + 1);
      memory = shelf_->made.emplace_back(allocateBlock(shelf_->blockBytes)).get();
    } else {
      memory = shelf_->free.back();
      shelf_->free.pop_back();
    }
  }
  if (isNew && shelf_->pin) {
    std::shared_ptr<void> pin = shelf_->pin({memory, shelf_->blockBytes});
    const std::scoped_lock lock(shelf_->mutex);
    shelf_->pins.push_back(std::move(pin));
  }
  const auto giveBack = [shelf = shelf_](std::byte* used) {
    const std::scoped_lock lock(shelf->mutex);
    shelf->free.push_back(used);
  };
  return {{memory, giveBack}, shelf_->blockBytes};
}

Prefetcher::Prefetcher(const InputStream& file, BlockPool pool, unsigned threads, Scout scout)
    : file_(file), pool_(std::move(pool)), mostThreads_(std::max(1U, threads)), scout_(scout) {}

Prefetcher::~Prefetcher() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

Prefetcher::Chunk Prefetcher::next() {
  const std::uint64_t size = file_.storedSize();
  const std::uint64_t end = std::min(horizon_, size);
  // Twice the threads, so that none is idle while the caller waits for a slow one.
  while (ordered_.size() < 2 * std::size_t{mostThreads_} && offset_ < end) order(end);
  if (ordered_.empty() && offset_ < size) order(size);
  if (ordered_.empty()) return {};
  std::future<Scouted> first = std::move(ordered_.front());
  ordered_.pop_front();
  Scouted scouted = first.get();
  for (const std::uint32_t offset : scouted.offsets) __builtin_prefetch(&scouted.chunk.bytes[offset]);
  return std::move(scouted.chunk);
}

void Prefetcher::order(std::uint64_t end) {
  if (threads_.size() < std::min<std::size_t>(mostThreads_, ordered_.size() + 1)) {
    threads_.emplace_back([this] { work(); });
  }
  const std::size_t size = std::min<std::uint64_t>(kChunkBytes, end - offset_);
  if (rest_.bytes.empty()) {
    rest_.block = pool_.take();
    rest_.bytes = std::span(rest_.block.memory.get(), rest_.block.size).subspan(kHeadroomBytes);
  }
  std::packaged_task<Scouted()> task(
      [this, offset = offset_, chunk = Chunk{rest_.block, rest_.bytes.first(size)}]() mutable {
        return read(offset, std::move(chunk));
      });
  rest_.bytes = rest_.bytes.subspan(size);
  if (rest_.bytes.size() < kChunkBytes) rest_ = {};
  ordered_.push_back(task.get_future());
  offset_ += size;
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(task));
  }
  changed_.notify_one();
}

Prefetcher::Scouted Prefetcher::read(std::uint64_t offset, Chunk chunk) const {
  // So much is still in the core's own cache when the scout looks at it.
  constexpr std::size_t kPartBytes = std::size_t{256} << 10;
  std::vector<std::uint32_t> offsets;
  for (std::size_t at = 0; at < chunk.bytes.size(); at += kPartBytes) {
    const std::span part = chunk.bytes.subspan(at, std::min(kPartBytes, chunk.bytes.size() - at));
    file_.readStored(offset + at, part);
    if (scout_ == nullptr) continue;
    for (const std::uint32_t found : scout_(part)) offsets.push_back(static_cast<std::uint32_t>(at + found));
  }
  return {std::move(chunk), std::move(offsets)};
}

void Prefetcher::seek(std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  ordered_.clear();
  waiting_.clear();
  rest_ = {};
  offset_ = offset;
}

void Prefetcher::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    std::packaged_task<Scouted()> task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace hitstream
