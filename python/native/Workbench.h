#pragma once

#include <cstring>

#include "ForEach.h"
#include "hitstream/device/Device.h"

namespace hitstream::python {

/// Work on a device outside any event. Each call waits for its end.
class Workbench {
 public:
  explicit Workbench(std::shared_ptr<Device> device) : device_(std::move(device)), queue_(device_->makeQueue()) {}

  const std::shared_ptr<Device>& device() const { return device_; }
  Buffer allocate(std::size_t bytes) const { return device_->allocator(Memory::Device).allocate(bytes + 1, queue_); }

  template <class T>
  Buffer upload(std::span<T> values) const {
    const Buffer pinned = stage(values.size_bytes());
    Buffer there = allocate(values.size_bytes());
    if (values.empty()) return there;
    std::memcpy(pinned.data(), values.data(), values.size_bytes());
    queue_.driver().upload(queue_.stream(), there.data(), pinned.data(), values.size_bytes());
    wait();
    return there;
  }

  template <class T>
  void download(const std::byte* from, std::span<T> into) const {
    if (into.empty()) return;
    const Buffer pinned = stage(into.size_bytes());
    queue_.driver().download(queue_.stream(), pinned.data(), from, into.size_bytes());
    wait();
    std::memcpy(static_cast<void*>(into.data()), pinned.data(), into.size_bytes());
  }

  template <class Work>
  void forEach(const Work& work) const {
    using Kernel = ForEach<Work>;
    constexpr unsigned kBlocks = 8 * Kernel::kBlocks;
    const EventStatus zeros{};
    const Buffer status = upload(std::span(&zeros, 1));
    const KernelCall<Kernel> call{{reinterpret_cast<EventStatus*>(status.data()), 1}, {work}};
    const Buffer calls = upload(std::span(&call, 1));
    queue_.driver().launch(queue_.stream(), {&kernelInfo<Kernel>(), kBlocks, 1, calls.data(), "python"});
    wait();
  }

 private:
  Buffer stage(std::size_t bytes) const { return device_->allocator(Memory::Pinned).allocate(bytes + 1, queue_); }
  void wait() const { queue_.driver().synchronize(queue_.stream()); }

  std::shared_ptr<Device> device_;
  Queue queue_;
};

}  // namespace hitstream::python
