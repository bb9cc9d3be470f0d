#include "device/Batch.h"

#include <algorithm>
#include <atomic>

namespace hitstream {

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
    if (!recorder->seal()) continue;
    submitted_.push_back(recorder);
    receipts_.push_back(recorder->receipt_);
    argumentBytes += recorder->calls_.size();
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
  for (const Recorder::Entry& entry : alike.front()->entries_) {
    if (entry.kernel == nullptr) {
      for (Recorder* recorder : alike) {
        nativeCalls_.emplace_back(sequence_.size(), std::move(recorder->nativeCalls_[entry.index]));
      }
      continue;
    }
    sequence_.push_back(
        {entry.kernel, entry.blocks, static_cast<std::uint32_t>(alike.size()), arguments.device, entry.origin});
    for (const Recorder* recorder : alike) {
      std::memcpy(arguments.host, &recorder->calls_[entry.index], entry.kernel->callSize);
      arguments.host += entry.kernel->callSize;
      arguments.device += entry.kernel->callSize;
    }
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

bool Batch::finished() const {
  const auto signedOff = [](Receipt* receipt) {
    return std::atomic_ref(receipt->delivered).load(std::memory_order_acquire) != 0;
  };
  return std::ranges::all_of(receipts_, signedOff) && resources_.launcher.timesReady();
}

void Batch::checkHealth() const {
  if (resources_.queue.driver().idle(resources_.queue.stream()) && !finished()) {
    throw Error("the device has stopped working without delivering its results");
  }
}

bool Batch::drained() noexcept {
  bool idle = true;
  resources_.queue.context().attempt([&](Driver& driver) { idle = driver.idle(resources_.queue.stream()); });
  return idle;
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
