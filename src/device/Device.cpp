#include "hitstream/device/Device.h"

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

}  // namespace hitstream
