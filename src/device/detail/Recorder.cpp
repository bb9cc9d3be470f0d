#include "hitstream/device/detail/Recorder.h"

namespace hitstream {

BatchResources::BatchResources(Device& owner, unsigned events, LaunchOptions options)
    : device(owner),
      isHost(owner.driver().isHost()),
      queue(owner.makeQueue()),
      launcher(queue, options),
      deviceArena(owner, Memory::Device, queue, events),
      pinnedArena(owner, Memory::Pinned, queue, events),
      staging(owner, queue, events) {}

Mirrored Recorder::stage(std::size_t bytes) {
  if (!resources_->isHost) return resources_->staging.stage(bytes);
  std::byte* both = resources_->deviceArena.allocate(bytes);
  return {both, both};
}

const std::byte* Recorder::borrowBytes(std::span<const std::byte> bytes, std::size_t alignment) {
  // Below this, copying costs less than a call to the driver.
  constexpr std::size_t kSmallestLoan = std::size_t{16} << 10;
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignment == 0) {
    if (resources_->isHost) return bytes.data();
    const std::byte* range = bytes.size() >= kSmallestLoan ? resources_->device.pinnedRanges().holding(bytes) : nullptr;
    if (range != nullptr) return resources_->staging.borrow(bytes, range);
  }
  const Mirrored copy = stage(bytes.size());
  if (!bytes.empty()) std::memcpy(copy.host, bytes.data(), bytes.size());
  return copy.device;
}

KernelContext Recorder::nextContext() {
  if (status_ == nullptr) status_ = zeroed<EventStatus>(1).data();
  return {status_, ++launches_};
}

void Recorder::append(const KernelInfo& kernel, std::uint32_t blocks, const void* call) {
  resources_->launcher.check(kernel, blocks);
  if (resources_->isHost) {
    resources_->launcher.runDirectly({&kernel, blocks, 1, call, origin_});
    return;
  }
  entries_.push_back({&kernel, blocks, static_cast<std::uint32_t>(calls_.size()), origin_});
  const auto* bytes = static_cast<const std::byte*>(call);
  calls_.insert(calls_.end(), bytes, bytes + kernel.callSize);
}

void Recorder::withNativeStream(std::function<void(void*)> enqueue) {
  if (resources_->isHost) {
    enqueue(nullptr);
    return;
  }
  entries_.push_back({nullptr, 0, static_cast<std::uint32_t>(nativeCalls_.size()), origin_});
  nativeCalls_.push_back(std::move(enqueue));
}

Landing* Recorder::assignLandings(std::size_t firstTransfer) {
  const std::span added = std::span(transfers_).subspan(firstTransfer);
  auto* landings = reinterpret_cast<Landing*>(resources_->pinnedArena.allocate(added.size() * sizeof(Landing)));
  for (std::size_t i = 0; i < added.size(); ++i) added[i].landing = landings + i;
  return landings;
}

const EventStatus* Recorder::overflow() const {
  const EventStatus* status = resources_->isHost ? status_ : nullptr;
  if (receipt_ != nullptr) status = &receipt_->status;
  return status != nullptr && status->overflowed != 0 ? status : nullptr;
}

void Recorder::discard() {
  entries_.clear();
  calls_.clear();
  nativeCalls_.clear();
  transfers_.clear();
}

void Recorder::reset() {
  discard();
  awaited_ = false;
  launches_ = 0;
  status_ = nullptr;
  receipt_ = nullptr;
}

}  // namespace hitstream
