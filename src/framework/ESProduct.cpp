#include "hitstream/framework/ESProduct.h"

#include <algorithm>

#include "hitstream/device/detail/Arena.h"

namespace hitstream::detail {

struct DeviceCopies::Copy {
  /// Tells the device. The buffer keeps it alive, so that no later device can have the same address.
  const Context* context;
  Copy* older;
  Buffer buffer;
  std::vector<std::byte*> addresses;
  Fence uploaded;
  std::atomic<bool> seenComplete{false};
};

DeviceCopies::DeviceCopies() = default;
DeviceCopies::~DeviceCopies() = default;

DeviceCopies::Copy* DeviceCopies::find(const Context& context) const {
  Copy* copy = newest_.load(std::memory_order_acquire);
  while (copy != nullptr && copy->context != &context) copy = copy->older;
  return copy;
}

std::span<std::byte* const> DeviceCopies::get(Device& device, const Queue& queue,
                                              const std::function<Columns()>& columns) {
  constexpr std::size_t kAlignment = 256;
  Copy* copy = find(queue.context());
  if (copy == nullptr) {
    const std::scoped_lock lock(mutex_);
    copy = find(queue.context());
    if (copy == nullptr) {
      const Columns sources = columns();
      std::size_t bytes = 0;
      for (const auto& source : sources) bytes += roundUp(source.size(), kAlignment);
      const Buffer staged = device.allocator(Memory::Pinned).allocate(bytes, queue);
      Buffer buffer = device.allocator(Memory::Device).allocate(bytes, queue);
      std::vector<std::byte*> addresses;
      std::size_t offset = 0;
      for (const auto& source : sources) {
        std::ranges::copy(source, staged.data() + offset);
        addresses.push_back(buffer.data() + offset);
        offset += roundUp(source.size(), kAlignment);
      }
      queue.driver().upload(queue.stream(), buffer.data(), staged.data(), bytes);
      // The copy is published only together with its recorded fence.
      copies_.emplace_back(
          new Copy{&queue.context(), newest_, std::move(buffer), std::move(addresses), queue.record()});
      newest_.store(copies_.back().get(), std::memory_order_release);
      return copies_.back()->addresses;
    }
  }
  if (!copy->seenComplete.load(std::memory_order_acquire)) {
    if (copy->uploaded.reached()) {
      copy->seenComplete.store(true, std::memory_order_release);
    } else {
      queue.wait(copy->uploaded);
    }
  }
  return copy->addresses;
}

}  // namespace hitstream::detail
