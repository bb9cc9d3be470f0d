#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "hitstream/device/detail/Arena.h"
#include "hitstream/device/detail/Deliver.h"
#include "hitstream/device/detail/Launcher.h"
#include "hitstream/device/detail/Staging.h"

namespace hitstream {

/// How many blocks a kernel has for one event. Keep it the same from event to event, and stride over the data: graphs
/// and batches need equal shapes. The CPU ignores it.
struct Blocks {
  std::uint32_t count = 1;
};

/// An array on its way to the device. Fill `host` before the step returns.
template <class T>
struct Upload {
  std::span<T> host;
  Span<T> device;
};

/// What the events of a batch share.
struct BatchResources {
  BatchResources(Device& owner, unsigned events, LaunchOptions options);

  Device& device;
  bool isHost;
  Queue queue;
  Launcher launcher;
  Arena deviceArena;
  Arena pinnedArena;
  Staging staging;
};

/// The device work of one event. Launches are held as data until the batch is submitted, except on the host, where
/// they run at once. All memory lasts until the event ends.
class Recorder {
 public:
  explicit Recorder(BatchResources& resources) : resources_(&resources) {}

  Backend backend() const { return resources_->queue.driver().backend(); }

  /// Uninitialised.
  template <class T>
  Span<T> allocate(std::uint32_t size) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {reinterpret_cast<T*>(resources_->deviceArena.allocate(sizeof(T) * size)), size};
  }

  template <class T>
  Upload<T> upload(std::uint32_t size) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16);
    const Mirrored bytes = stage(sizeof(T) * size);
    return {{reinterpret_cast<T*>(bytes.host), size}, {reinterpret_cast<T*>(bytes.device), size}};
  }

  /// Bytes of the host that stay as they are until the event ends, as an array on the device. If they are pinned (see
  /// Module::pin), the GPU fetches them by itself; the CPU reads them where they are. Otherwise they are copied.
  template <class T>
  Span<const T> borrow(std::span<const std::byte> bytes) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16);
    return {reinterpret_cast<const T*>(borrowBytes(bytes, alignof(T))),
            static_cast<std::uint32_t>(bytes.size() / sizeof(T))};
  }

  /// The zeros travel with the upload, so this is for counters rather than large arrays.
  template <class T>
  Span<T> zeroed(std::uint32_t size) {
    const Upload<T> zeros = upload<T>(size);
    std::memset(static_cast<void*>(zeros.host.data()), 0, zeros.host.size_bytes());
    return zeros.device;
  }

  /// An empty list.
  template <class T>
  List<T> list(std::uint32_t capacity) {
    return {allocate<T>(capacity).data(), zeroed<std::uint32_t>(1).data(), capacity};
  }

  /// Another column of the table that `other` belongs to.
  template <class T, class U>
  List<T> column(const List<U>& other) {
    return {allocate<T>(other.capacity()).data(), other.counter(), other.capacity()};
  }

  template <class K>
  void launch(Blocks blocks, const K& kernel) {
    const KernelCall<K> call{nextContext(), kernel};
    append(kernelInfo<K>(), blocks.count, &call);
  }

  /// Has `enqueue` called with the native stream, in order with the launches, so that it can call a CUDA library. The
  /// launches of such an event stay out of graphs. It is called even if an earlier kernel runs out of room.
  void withNativeStream(std::function<void(void* stream)> enqueue);

 protected:
  /// Asks for a structure of columns, as it is once all the launches of this submission have run. Returns where the
  /// first column will be announced, with the others after it; or null if the host can read them where they are.
  template <class T>
  Landing* fetch(T columns) {
    awaited_ = true;
    if (resources_->isHost) return nullptr;
    const std::size_t first = transfers_.size();
    columns.visit([this](auto& column) { this->addTransfer(column); });
    return assignLandings(first);
  }

  /// Names the module that the following launches come from. The text must outlive the recorder.
  void setOrigin(const char* origin) { origin_ = origin; }
  /// Whether anything was fetched since the last call.
  bool takeAwaited() { return std::exchange(awaited_, false); }
  BatchResources& resources() const { return *resources_; }
  /// Null unless a kernel of a finished submission ran out of room.
  const EventStatus* overflow() const;
  /// Drops the launches that have not been submitted.
  void discard();

 private:
  friend class Batch;

  struct Entry {
    const KernelInfo* kernel;  ///< null for a native call
    std::uint32_t blocks;
    std::uint32_t index;  ///< into calls_ or nativeCalls_
    const char* origin;
  };

  template <class T>
  void addTransfer(const Span<T>& span) {
    transfers_.push_back({reinterpret_cast<const std::byte*>(span.data()), nullptr, nullptr, span.size(), sizeof(T)});
  }

  template <class T>
  void addTransfer(const List<T>& list) {
    transfers_.push_back(
        {reinterpret_cast<const std::byte*>(list.data()), list.counter(), nullptr, list.capacity(), sizeof(T)});
  }

  Landing* assignLandings(std::size_t firstTransfer);
  const std::byte* borrowBytes(std::span<const std::byte> bytes, std::size_t alignment);
  Mirrored stage(std::size_t bytes);
  KernelContext nextContext();
  void append(const KernelInfo& kernel, std::uint32_t blocks, const void* call);
  void reset();

  BatchResources* resources_;
  const char* origin_ = "";
  bool awaited_ = false;
  std::uint32_t launches_ = 0;
  EventStatus* status_ = nullptr;
  Receipt* receipt_ = nullptr;
  std::vector<Entry> entries_;
  std::vector<std::byte> calls_;
  std::vector<std::function<void(void*)>> nativeCalls_;
  std::vector<Transfer> transfers_;
};

}  // namespace hitstream
