#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <thread>

namespace hitstream::pixel {

/// The bytes of a FIFO, one writer's at a time. A FIFO does not mark where a writer left, and a slow reader would get
/// there only once the next had come. So a thread notes the place at that moment.
class WriterStreams {
 public:
  /// Throws InputError unless `path` is a FIFO.
  explicit WriterStreams(const std::string& path);

  /// Waits for the next bytes of the current stream, or throws ReadCancelled. From its end on it returns 0.
  std::size_t read(std::span<std::byte> into, const std::atomic<bool>* cancel);
  /// Drops what is left of the current stream, and turns to the next.
  void turn(const std::atomic<bool>* cancel);

 private:
  struct Descriptor {
    explicit Descriptor(int opened);
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
    int number;
  };

  void watch(const std::stop_token& stop);
  void noteEnd(std::uint64_t offset);

  /// Open throughout, so that a writer never finds the FIFO without a reader.
  Descriptor fifo_;
  Descriptor hangUps_;
  std::mutex mutex_;
  /// These count the bytes of all streams.
  std::uint64_t taken_ = 0;
  std::uint64_t lastEnd_ = 0;
  std::deque<std::uint64_t> ends_;
  /// Last, so that it ends first.
  std::jthread watcher_;
};

}  // namespace hitstream::pixel
