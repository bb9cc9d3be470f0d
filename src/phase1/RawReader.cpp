#include "hitstream/phase1/RawReader.h"

#include <algorithm>

#include "hitstream/base/Error.h"
#include "hitstream/phase1/Framing.h"

namespace hitstream::pixel {

RawReader::RawReader(const std::string& path, ReaderOptions options, ByteSource pipe)
    : options_(std::move(options)), stream_(path, options_.cancel, options_.threads, std::move(pipe)) {
  if (stream_.isPlainFile()) prefetcher_.emplace(stream_, options_.pool, options_.threads, &guessFraming);
}

std::optional<HeldEvent> RawReader::next() {
  if (atEnd()) return std::nullopt;
  constexpr std::size_t kField = sizeof(std::uint32_t);
  std::size_t size = 0;
  const auto extend = [&](std::size_t more) {
    size += more;
    if (size > kMaxStreamedEventBytes) {
      fail(fmt::format("the event claims at least {} bytes, more than the {} that a stream takes; is this raw data?",
                       size, kMaxStreamedEventBytes));
    }
    if (size <= bytes_.size()) return;
    const bool beyondFile = prefetcher_ && offset_ + size > stream_.storedSize();
    if (!beyondFile && gather(size)) return;
    fail(fmt::format("the input is cut: it ends within this event, at offset {}",
                     beyondFile ? stream_.storedSize() : offset_ + bytes_.size()));
  };
  extend(kField);
  for (auto fragments = loadUnaligned<std::uint32_t>(bytes_.data()); fragments != 0; --fragments) {
    const std::size_t start = size;
    extend(2 * kField);
    const auto fedId = loadUnaligned<std::uint32_t>(&bytes_[start]);
    const auto length = loadUnaligned<std::uint32_t>(&bytes_[start + kField]);
    if (const auto fault = framingFault(fedId, length)) fail(fmt::format("at offset {}, {}", offset_ + start, *fault));
    extend(length);
  }
  unchecked_ = stream_.vouchesFor(offset_) ? 1 : unchecked_ + 1;
  HeldEvent held{RawEvent(bytes_.first(size)), block_.memory};
  consume(size);
  return held;
}

bool RawReader::atEnd() { return prefetcher_ ? offset_ >= stream_.storedSize() : !gather(1); }

void RawReader::seek(std::uint64_t offset, FrameStart frame) {
  const std::uint64_t read = offset_ + bytes_.size();
  if (offset < offset_ || (prefetcher_ ? offset : frame.plain) > read) {
    block_ = {};
    bytes_ = {};
    offset_ = prefetcher_ ? offset : frame.plain;
    if (prefetcher_) {
      prefetcher_->seek(offset);
    } else {
      stream_.restart(frame);
    }
  }
  while (offset_ < offset) {
    if (options_.cancel != nullptr && *options_.cancel) throw ReadCancelled();
    if (!gather(1)) fail("the input ends before the event");
    consume(std::min<std::uint64_t>(bytes_.size(), offset - offset_));
  }
}

void RawReader::setHorizon(std::uint64_t offset) {
  if (prefetcher_) prefetcher_->setHorizon(offset);
}

bool RawReader::gather(std::size_t size) {
  try {
    while (bytes_.size() < size) {
      if (!(prefetcher_ ? takeChunk() : readMore())) return false;
    }
  } catch (const InputError& error) {
    fail(error.what());
  }
  return true;
}

bool RawReader::readMore() {
  makeRoom(1);
  const std::size_t got = stream_.read(room());
  bytes_ = {bytes_.data(), bytes_.size() + got};
  return got != 0;
}

bool RawReader::takeChunk() {
  Prefetcher::Chunk chunk = prefetcher_->next();
  if (chunk.bytes.empty()) return false;
  const std::size_t size = bytes_.size() + chunk.bytes.size();
  if (chunk.block.memory == block_.memory) {
    bytes_ = {bytes_.data(), size};
  } else if (bytes_.size() <= kHeadroomBytes) {
    std::byte* start = chunk.bytes.data() - bytes_.size();
    std::copy_n(bytes_.data(), bytes_.size(), start);
    bytes_ = {start, size};
    block_ = std::move(chunk.block);
  } else {
    makeRoom(chunk.bytes.size());
    std::memcpy(room().data(), chunk.bytes.data(), chunk.bytes.size());
    bytes_ = {bytes_.data(), size};
  }
  return true;
}

void RawReader::makeRoom(std::size_t size) {
  if (room().size() >= size) return;
  Block block = options_.pool.take(2 * bytes_.size() + size);
  std::copy_n(bytes_.data(), bytes_.size(), block.memory.get());
  bytes_ = {block.memory.get(), bytes_.size()};
  block_ = std::move(block);
}

std::span<std::byte> RawReader::room() const {
  return {bytes_.data() + bytes_.size(), block_.memory.get() + block_.size};
}

void RawReader::consume(std::size_t size) {
  bytes_ = bytes_.subspan(size);
  offset_ += size;
}

void RawReader::fail(std::string_view cause) const {
  throw InputError("offset {}{}: {}", offset_, stream_.compressed() ? " of the decompressed data" : "", cause);
}

}  // namespace hitstream::pixel
