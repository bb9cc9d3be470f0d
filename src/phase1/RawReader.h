#pragma once

#include <optional>

#include "hitstream/io/Prefetcher.h"
#include "hitstream/phase1/RawFile.h"

namespace hitstream::pixel {

/// A stream takes a larger event for damage, so that a wrong size cannot fill the memory.
inline constexpr std::size_t kMaxStreamedEventBytes = std::size_t{256} << 20;

/// An event, with a share in the memory that it lies in.
struct HeldEvent {
  RawEvent event;
  std::shared_ptr<const std::byte> memory;
};

struct ReaderOptions {
  /// The threads that read a plain file, or decompress the frames of a zstd input.
  unsigned threads = 1;
  /// See InputStream.
  const std::atomic<bool>* cancel = nullptr;
  BlockPool pool{};
};

/// Reads the raw events of one file or pipe in order, a block at a time. Offsets count decompressed bytes.
/// At damage it throws an InputError whose text starts with "offset"; the caller adds the file and the event.
class RawReader {
 public:
  /// For `pipe`, see InputStream.
  RawReader(const std::string& path, ReaderOptions options, ByteSource pipe = {});

  /// Nothing at the end.
  std::optional<HeldEvent> next();
  bool atEnd();
  /// Of the next event.
  std::uint64_t offset() const { return offset_; }

  /// After damage: how many of the last events that next() gave lie in the same zstd frame, and so may be wrong.
  std::uint64_t suspects() const { return stream_.vouchesFor(offset_) || stream_.endedInFrame() ? 0 : unchecked_; }

  /// Goes to the event that starts at `offset` of a file. `frame` is the last that starts at or before it.
  void seek(std::uint64_t offset, FrameStart frame);
  /// Says that the events from this offset on may not be wanted.
  void setHorizon(std::uint64_t offset);

  InputStream& stream() { return stream_; }

 private:
  /// Makes `size` bytes from offset() on lie together in bytes_. False if the input ends first.
  bool gather(std::size_t size);
  bool readMore();
  bool takeChunk();
  /// Moves bytes_ to another block, unless `size` more fit behind them.
  void makeRoom(std::size_t size);
  std::span<std::byte> room() const;
  void consume(std::size_t size);
  [[noreturn]] void fail(std::string_view cause) const;

  ReaderOptions options_;
  InputStream stream_;
  std::optional<Prefetcher> prefetcher_;
  Block block_;
  /// What has been read from offset_ on.
  std::span<std::byte> bytes_;
  std::uint64_t offset_ = 0;
  /// The events given out since the stream last vouched for all.
  std::uint64_t unchecked_ = 0;
};

}  // namespace hitstream::pixel
