#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hitstream/io/ByteSource.h"

struct ZSTD_DCtx_s;  // NOLINT(readability-identifier-naming)

namespace hitstream {

namespace detail {
class FramesAhead;
}

/// The path that stands for standard input.
inline constexpr std::string_view kStandardInput = "-";

/// Ends a wait or a long search once the caller's flag is set. The call can be made again.
class ReadCancelled : public std::exception {};

/// Where a zstd frame starts, in the file and in the decompressed data.
struct FrameStart {
  std::uint64_t stored = 0;
  std::uint64_t plain = 0;
};

/// The bytes of a file or a pipe, decompressed if they start like zstd. Reading throws InputError with only the cause.
class InputStream {
 public:
  /// Does not wait for a pipe. Without `cancel`, a signal ends a wait with an InputError. With several `threads`,
  /// that many decompress the frames of a zstd input side by side. `pipe`, if given, takes the bytes out of a pipe.
  explicit InputStream(const std::string& path, const std::atomic<bool>* cancel = nullptr, unsigned threads = 1,
                       ByteSource pipe = {});
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  /// Whether `path` can be read only once. Throws InputError if it cannot be read at all.
  static bool isPipe(const std::string& path);

  /// For a pipe, this is known after the first read().
  bool compressed() const { return decoder_ != nullptr; }
  bool isPlainFile() const { return !pipe_ && !compressed(); }
  /// Of a file, when it was opened.
  std::uint64_t storedSize() const { return size_; }

  /// Waits for the next bytes, and returns how many it took: 0 only at the end.
  std::size_t read(std::span<std::byte> into);
  /// Fills `into` with a file's bytes as they are stored. Any thread may call it.
  void readStored(std::uint64_t offset, std::span<std::byte> into) const;

  /// Whether the bytes before `offset` are as they were written, as far as zstd can tell. It checks a frame at its end.
  bool vouchesFor(std::uint64_t offset) const { return !compressed() || offset <= checked_; }
  /// Whether the input has ended within a zstd frame. Nothing then speaks against the bytes before.
  bool endedInFrame() const { return endedInFrame_; }

  /// Makes a compressed file go on from this frame.
  void restart(FrameStart frame);
  /// Has read() add each frame that it starts to `frames`.
  void listFrames(std::vector<FrameStart>& frames) { frames_ = &frames; }

 private:
  struct Descriptor {
    explicit Descriptor(const std::string& path);
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
    int number;
  };

  void recognise();
  void waitForPipe() const;
  std::size_t fetch(std::span<std::byte> into);
  std::size_t decompress(std::span<std::byte> into);
  /// Between two frames: whether other threads have the next one, which is then in ready_.
  bool takeFrame();
  void endFrame();

  Descriptor file_;
  const std::atomic<bool>* cancel_;
  ByteSource takeFromPipe_;
  bool pipe_ = true;
  bool recognised_ = false;
  std::uint64_t size_ = 0;
  unsigned threads_;
  /// The stored bytes read so far.
  std::uint64_t fetched_ = 0;
  /// The first bytes, which tell the format. Those from used_ to filled_ are still to be used.
  std::array<std::byte, sizeof(std::uint32_t)> magic_{};
  std::size_t used_ = 0;
  std::size_t filled_ = 0;

  std::unique_ptr<detail::FramesAhead> stored_;
  /// The stored bytes that have been decompressed, and what they gave.
  FrameStart done_;
  /// Whether the last frame with data was small, so that it is worth looking ahead.
  bool inSmallFrames_ = false;
  /// What is still to be given out of a frame that other threads decompressed.
  std::span<const std::byte> ready_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> decoder_;
  /// The bytes that the decoder wants next; 0 between frames.
  std::size_t wanted_ = 0;
  bool mayHoldOutput_ = false;
  /// The decompressed offset at which the last whole frame ends.
  std::uint64_t checked_ = 0;
  bool endedInFrame_ = false;
  std::vector<FrameStart>* frames_ = nullptr;
};

}  // namespace hitstream
