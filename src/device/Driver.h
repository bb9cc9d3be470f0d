#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>

#include "hitstream/base/Error.h"
#include "hitstream/kernel/Kernel.h"

namespace hitstream {

/// Which traversal of a kernel runs: onHost or onDevice.
enum class Backend : std::uint8_t { Cpu, Cuda };

enum class Memory : std::uint8_t {
  Device,
  Pinned,  ///< host memory that copies and kernels can reach, at the same address
};

// Opaque to everything but the driver that made them.
struct DriverStream;
struct DriverEvent;
struct DriverGraph;

/// One kernel, over one or several events.
struct Launch {
  const KernelInfo* kernel;
  std::uint32_t blocks;  ///< for each event
  std::uint32_t events;
  const void* calls;   ///< one KernelCall for each event, in device memory
  const char* origin;  ///< the label of the module that asked for it

  bool operator==(const Launch&) const = default;
};

/// A kernel has failed. That surfaces in some later call, which may belong to any event.
class DeviceFault : public Error {
 public:
  using Error::Error;
};

/// Everything that Hitstream asks of one device. Any thread may call any function, and none depends on a thread's
/// current device. A failure throws Error, naming the call. Only synchronize() and release() wait for the device.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  virtual std::string name() const = 0;
  virtual Backend backend() const = 0;
  /// Whether the device is the host itself: its memory needs no copies, and work is over when a call returns.
  virtual bool isHost() const = 0;

  /// Aligned to 256 bytes. Returns null if the memory is exhausted.
  virtual void* allocate(Memory kind, std::size_t bytes) = 0;
  /// Waits for the work that has been enqueued on the device, and then frees.
  virtual void release(Memory kind, void* address) = 0;

  /// Lets upload() read host memory that someone else owns, if it can; then any GPU can. Returns whether it has.
  virtual bool pin(std::span<const std::byte> /*bytes*/) { return false; }
  /// No copy of them may be under way.
  virtual void unpin(std::span<const std::byte> /*bytes*/) {}
  /// The bytes of device memory that nobody has taken.
  virtual std::size_t freeMemory() { return std::numeric_limits<std::size_t>::max(); }

  virtual DriverStream* createStream() = 0;
  virtual void destroyStream(DriverStream* stream) = 0;
  /// Whether everything enqueued has finished. This is where a fault of earlier work surfaces.
  virtual bool idle(DriverStream* stream) = 0;
  virtual void synchronize(DriverStream* stream) = 0;
  /// The cudaStream_t, or null.
  virtual void* nativeStream(DriverStream* stream) = 0;

  virtual DriverEvent* createEvent(bool timed) = 0;
  virtual void destroyEvent(DriverEvent* event) = 0;
  virtual void record(DriverEvent* event, DriverStream* stream) = 0;
  /// An event that was never recorded counts as complete.
  virtual bool complete(DriverEvent* event) = 0;
  /// Holds back what is later enqueued on `stream` until `event` is complete.
  virtual void wait(DriverStream* stream, DriverEvent* event) = 0;
  /// Both events must be timed and complete.
  virtual double secondsBetween(DriverEvent* first, DriverEvent* second) = 0;

  /// From pinned to device memory.
  virtual void upload(DriverStream* stream, void* destination, const void* source, std::size_t bytes) = 0;
  /// From device to pinned memory.
  virtual void download(DriverStream* stream, void* destination, const void* source, std::size_t bytes) = 0;
  virtual void fill(DriverStream* stream, void* destination, std::byte value, std::size_t bytes) = 0;
  virtual void launch(DriverStream* stream, const Launch& launch) = 0;

  /// A graph that runs `launches` one after the other.
  virtual DriverGraph* createGraph(std::span<const Launch> launches) = 0;
  virtual void destroyGraph(DriverGraph* graph) = 0;
  virtual void launchGraph(DriverStream* stream, DriverGraph* graph) = 0;
};

}  // namespace hitstream
