#include "hitstream/device/detail/Batch.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <new>

namespace hitstream {
namespace {
bool isSet(std::uint32_t& flag) { return std::atomic_ref(flag).load(std::memory_order_acquire) != 0; }
}  // namespace

void Batch::reset(std::span<Recorder* const> recorders) {
  for (Recorder* recorder : recorders) recorder->reset();
  receipts_.clear();
  sequence_.clear();
  resources_.staging.reset();
  resources_.pinnedArena.reset();
  resources_.deviceArena.reset();
}

bool Batch::submit(std::span<Recorder* const> recorders) {
  submitted_.clear();
  receipts_.clear();
  std::size_t argumentBytes = 0;
  for (Recorder* recorder : recorders) {
    if (recorder->entries_.empty() && recorder->transfers_.empty()) continue;
    submitted_.push_back(recorder);
    argumentBytes += recorder->calls_.size() + sizeof(KernelCall<Deliver>);
  }
  if (submitted_.empty()) return false;

  sequence_.clear();
  nativeCalls_.clear();
  Mirrored arguments = resources_.staging.stageArguments(argumentBytes);
  for (std::span<Recorder*> rest = submitted_; !rest.empty();) {
    const std::size_t alike = gatherAlike(rest);
    merge(rest.first(alike), arguments);
    rest = rest.subspan(alike);
  }
  addDelivery(arguments);
  for (Recorder* recorder : submitted_) recorder->discard();

  resources_.staging.send();
  if (nativeCalls_.empty()) {
    resources_.launcher.run(sequence_);
  } else {
    runWithNativeCalls();
  }
  return true;
}

std::size_t Batch::gatherAlike(std::span<Recorder*> recorders) {
  const auto sameLaunch = [](const Recorder::Entry& a, const Recorder::Entry& b) {
    return a.kernel == b.kernel && a.blocks == b.blocks && a.origin == b.origin;
  };
  const auto others = std::ranges::partition(recorders.subspan(1), [&](const Recorder* other) {
    return std::ranges::equal(recorders.front()->entries_, other->entries_, sameLaunch);
  });
  return recorders.size() - others.size();
}

void Batch::merge(std::span<Recorder* const> alike, Mirrored& arguments) {
  const bool alone = alike.size() == 1 && !resources_.launcher.crowded();
  for (const Recorder::Entry& entry : alike.front()->entries_) {
    if (entry.kernel == nullptr) {
      for (Recorder* recorder : alike) {
        nativeCalls_.emplace_back(sequence_.size(), std::move(recorder->nativeCalls_[entry.index]));
      }
      continue;
    }
    const KernelInfo* kernel = alone && entry.kernel->alone != nullptr ? entry.kernel->alone : entry.kernel;
    sequence_.push_back({kernel, entry.blocks * kernel->spread, static_cast<std::uint32_t>(alike.size()),
                         arguments.device, entry.origin});
    for (const Recorder* recorder : alike) {
      std::memcpy(arguments.host, &recorder->calls_[entry.index], entry.kernel->callSize);
      arguments.host += entry.kernel->callSize;
      arguments.device += entry.kernel->callSize;
    }
  }
}

void Batch::addDelivery(Mirrored arguments) {
  // For a single event, the round trip to the host that a copy needs costs more than the queueing.
  constexpr std::size_t kLargestDirectParcel = std::size_t{64} << 10;
  const std::size_t directLimit =
      submitted_.size() == 1 ? std::numeric_limits<std::size_t>::max() : kLargestDirectParcel;

  std::size_t count = 0;
  std::size_t capacity = 0;
  for (const Recorder* recorder : submitted_) {
    count += recorder->transfers_.size();
    for (const Transfer& transfer : recorder->transfers_) capacity += transfer.room(transfer.capacity);
  }
  const auto transfers = submitted_.front()->upload<Transfer>(static_cast<std::uint32_t>(count));
  parcel_ = {resources_.pinnedArena.allocate(std::min(capacity, directLimit)), nullptr};
  landings_.clear();
  fetched_.reset();
  if (capacity > directLimit) {
    parcel_.device = resources_.deviceArena.allocate(capacity);
    const Mirrored one = resources_.staging.stage(sizeof(std::uint32_t));
    new (one.host) std::uint32_t{1};
    arrival_ = {resources_.pinnedArena.allocate(sizeof(std::uint32_t)), one.device};
    new (arrival_.host) std::uint32_t{0};
  }

  sequence_.push_back({&kernelInfo<Deliver>(), Deliver::kBlocks, static_cast<std::uint32_t>(submitted_.size()),
                       arguments.device, "framework"});
  std::uint32_t last = 0;
  for (Recorder* recorder : submitted_) {
    const std::uint32_t first = std::exchange(last, last + static_cast<std::uint32_t>(recorder->transfers_.size()));
    std::ranges::copy(recorder->transfers_, transfers.host.begin() + first);
    for (const Transfer& transfer : recorder->transfers_) landings_.push_back(transfer.landing);
    recorder->receipt_ = new (resources_.pinnedArena.allocate(sizeof(Receipt))) Receipt{};
    receipts_.push_back(recorder->receipt_);
    // With launch number 0 it runs even after an overflow.
    new (arguments.host) KernelCall<Deliver>{
        {recorder->nextContext().status, 0},
        {transfers.device, first, last, parcel_.host, parcel_.device, directLimit, recorder->receipt_}};
    arguments.host += sizeof(KernelCall<Deliver>);
  }
}

void Batch::runWithNativeCalls() {
  const Queue& queue = resources_.queue;
  auto native = nativeCalls_.begin();
  for (std::size_t i = 0; i < sequence_.size(); ++i) {
    for (; native != nativeCalls_.end() && native->first == i; ++native) {
      native->second(queue.driver().nativeStream(queue.stream()));
    }
    resources_.launcher.runDirectly(sequence_[i]);
  }
}

bool Batch::signedOff() const {
  return std::ranges::all_of(receipts_, [](Receipt* receipt) { return isSet(receipt->delivered); });
}

/// Only now is its size known, which is a fraction of its capacity.
void Batch::fetchParcel(std::size_t bytes) {
  std::byte* place = resources_.pinnedArena.allocate(bytes);
  for (Landing* landing : landings_) {
    landing->data =
        place + (reinterpret_cast<std::uintptr_t>(landing->data) - reinterpret_cast<std::uintptr_t>(parcel_.host));
  }
  const Queue& queue = resources_.queue;
  queue.driver().download(queue.stream(), place, parcel_.device, bytes);
  fetched_ = queue.record();
  queue.driver().download(queue.stream(), arrival_.host, arrival_.device, sizeof(std::uint32_t));
}

bool Batch::finished() {
  if (receipts_.empty()) return true;
  if (!fetched_) {
    if (!signedOff()) return false;
    if (const std::size_t bytes = receipts_.front()->bytesToFetch; bytes != 0) fetchParcel(bytes);
  }
  if (fetched_ && !(isSet(*reinterpret_cast<std::uint32_t*>(arrival_.host)) && fetched_->reached())) return false;
  return resources_.launcher.timesReady();
}

void Batch::checkHealth() {
  if (resources_.queue.driver().idle(resources_.queue.stream()) && !signedOff()) {
    throw Error("the device has stopped working without delivering its results");
  }
}

bool Batch::drained() const noexcept {
  bool idle = true;
  resources_.queue.context().attempt([&](Driver& driver) { idle = driver.idle(resources_.queue.stream()); });
  return idle;
}

void Batch::settle() {
  receipts_.clear();
  resources_.pinnedArena.settle();
  resources_.deviceArena.settle();
}

void Batch::releaseMemory() {
  receipts_.clear();
  resources_.staging.release();
  resources_.pinnedArena.release();
  resources_.deviceArena.release();
}

void Batch::resize(unsigned events) {
  resources_.staging.resize(events);
  resources_.pinnedArena.resize(events);
  resources_.deviceArena.resize(events);
}

std::string Batch::origins() const {
  std::string text;
  const char* last = nullptr;
  for (const Launch& launch : sequence_) {
    if (launch.origin == last || launch.kernel == &kernelInfo<Deliver>()) continue;
    last = launch.origin;
    text += fmt::format("{}'{}'", text.empty() ? "" : ", ", last);
  }
  return text;
}

}  // namespace hitstream
