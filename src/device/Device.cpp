#include "hitstream/device/Device.h"

#include <algorithm>
#include <vector>

namespace hitstream {

Device::Device(std::unique_ptr<Driver> driver, AllocatorOptions options)
    : context_(std::make_shared<Context>(std::move(driver))),
      device_(std::make_shared<CachingAllocator>(context_, Memory::Device, options)) {
  options.totalLimit = AllocatorOptions{}.totalLimit;
  pinned_ = std::make_shared<CachingAllocator>(context_, Memory::Pinned, options);
}

void Device::shutDown() {
  device_->emptyCache();
  pinned_->emptyCache();
  context_->throwDeferred();
}

std::shared_ptr<void> pinForDevices(std::span<const std::shared_ptr<Device>> devices,
                                    std::span<const std::byte> bytes) {
  std::vector<std::shared_ptr<Device>> gpus;
  std::ranges::copy_if(devices, std::back_inserter(gpus),
                       [](const auto& device) { return !device->driver().isHost(); });
  if (gpus.empty() || bytes.empty() || !gpus.front()->driver().pin(bytes)) return nullptr;
  for (const auto& gpu : gpus) gpu->pinnedRanges().add(bytes);
  return {gpus.front().get(), [gpus, bytes](Device* first) {
            for (const auto& gpu : gpus) gpu->pinnedRanges().remove(bytes);
            first->context().attempt([&](Driver& driver) { driver.unpin(bytes); });
          }};
}

}  // namespace hitstream
