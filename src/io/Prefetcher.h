#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <limits>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "hitstream/io/InputStream.h"

namespace hitstream {

/// The most that one read takes from a file.
inline constexpr std::size_t kChunkBytes = std::size_t{2} << 20;
/// The room in front of a chunk, for the start of an event that the chunk before it held.
inline constexpr std::size_t kHeadroomBytes = std::size_t{1} << 20;

/// Memory that lives until the last event in it is done.
struct Block {
  std::shared_ptr<std::byte> memory;
  std::size_t size = 0;
};

/// Recycles blocks, since fresh pages cost more than reading into them. Blocks may outlive it, and die on any thread.
class BlockPool {
 public:
  static constexpr std::size_t kBlockBytes = kHeadroomBytes + kChunkBytes;

  /// Is given each recycled block when it is made. What it returns is destroyed before the block.
  using Pin = std::function<std::shared_ptr<void>(std::span<const std::byte>)>;

  BlockPool() : BlockPool(nullptr) {}
  /// A block has room for `chunks` in a row. Only an event that lies across the end of a block must be copied.
  explicit BlockPool(Pin pin, unsigned chunks = 1);
  /// It has at least kBlockBytes. Larger ones are not recycled.
  Block take(std::size_t size = kBlockBytes) const;

 private:
  struct Shelf;
  std::shared_ptr<Shelf> shelf_;
};

/// Reads the chunks of a plain file on several threads, and gives them out in order.
class Prefetcher {
 public:
  struct Chunk {
    Block block;
    /// They lie kHeadroomBytes into the block, or right after those before them. Empty at the end of the file.
    std::span<std::byte> bytes;
  };

  /// Runs on the thread that has just read a part of a chunk, and gives the offsets in it that the caller will look at.
  using Scout = std::vector<std::uint32_t> (*)(std::span<const std::byte>);

  /// `file` must outlive it.
  Prefetcher(const InputStream& file, BlockPool pool, unsigned threads, Scout scout = nullptr);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  ~Prefetcher();

  Chunk next();
  /// Drops what was read ahead, and goes on from here.
  void seek(std::uint64_t offset);
  /// Nothing from this offset on is read before next() needs it.
  void setHorizon(std::uint64_t offset) { horizon_ = offset; }

 private:
  struct Scouted {
    Chunk chunk;
    std::vector<std::uint32_t> offsets;
  };

  void order(std::uint64_t end);
  Scouted read(std::uint64_t offset, Chunk chunk) const;
  void work();

  const InputStream& file_;
  BlockPool pool_;
  unsigned mostThreads_;
  Scout scout_;
  std::uint64_t offset_ = 0;
  std::uint64_t horizon_ = std::numeric_limits<std::uint64_t>::max();
  std::deque<std::future<Scouted>> ordered_;
  /// What is left of a block for the chunks that follow.
  Chunk rest_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<Scouted()>> waiting_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace hitstream
