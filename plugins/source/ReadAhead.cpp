#include "ReadAhead.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace hitstream::pixel {
namespace {

/// The thread stops when it is ahead by this much memory, and by kAheadPerEventInFlight events as well.
constexpr std::uint64_t kAheadBytes = 3 * kChunkBytes;
/// More than 1, so that batches grow until they are full.
constexpr std::uint64_t kAheadPerEventInFlight = 2;
/// It goes on when one in this many of those events has started.
constexpr std::uint64_t kWakeFraction = 4;
/// The most events from the oldest in flight to the last read.
constexpr std::size_t kCells = 8192;
constexpr std::chrono::microseconds kBusyCellNap{200};
/// How far it looks for the end of a row of events. That bounds what a file is asked for in advance.
constexpr std::uint64_t kLongestRow = 4096;
constexpr std::size_t kKeptForWarmUp = 16;
constexpr double kRecentEvents = 64;

}  // namespace

ReadAhead::ReadAhead(RawInput& input, const EventSelection& selection)
    : input_(input), selection_(selection), repeatable_(!input.pipe()), ring_(kCells) {
  input_.stream(thread_.cancelled(), !selection.list());
}

void ReadAhead::start(const Source::Request& request) {
  stop();
  for (std::uint64_t ordinal = taken_; ordinal < published_; ++ordinal) retire({.ordinal = ordinal});
  request_ = request;
  rowEnd_ = 0;
  published_ = taken_ = retired_ = wakeAt_ = 0;
  thread_.start([this] { return run(); });
}

Source::Supply ReadAhead::supply() const {
  const bool ended = thread_.ended();
  return {request_.first + published_, ended};
}

EventId ReadAhead::take(std::uint64_t index) {
  const Item& item = ring_[(index - request_.first) % kCells].item.value();
  if (++taken_ == wakeAt_) {
    const auto lock = thread_.lock();
    thread_.wake();
  }
  return {item.number, item.entry};
}

const RawEvent& ReadAhead::event(const EventId& id) const { return ring_[id.ordinal % kCells].item.value().held.event; }

void ReadAhead::retire(const EventId& id) {
  Cell& cell = ring_[id.ordinal % kCells];
  cell.item.reset();
  cell.busy.store(false, std::memory_order_release);
  ++retired_;
}

bool ReadAhead::isInRequest(std::uint64_t index) const {
  const std::optional<std::uint64_t> size = selection_.size(input_.extent());
  if (size == 0) return false;
  if (request_.count) return index - request_.first < *request_.count;
  return !size || index < *size;
}

bool ReadAhead::run() {
  for (std::uint64_t ordinal = 0; isInRequest(request_.first + ordinal); ++ordinal) {
    if (!waitForRoom(ordinal)) return false;
    std::optional<Item> item = fetch(request_.first + ordinal);
    if (!item) return true;
    publish(ordinal, std::move(*item));
  }
  input_.lookForEnd();
  // A run that began before the size was known waits for this.
  return input_.extent().has_value();
}

std::optional<ReadAhead::Item> ReadAhead::fetch(std::uint64_t index) {
  if (index < kept_.size()) return kept_[index];
  if (repeatable_ || !request_.warmUp) return read(index);
  if (index < kKeptForWarmUp && index == kept_.size()) {
    if (std::optional<Item> item = read(index)) return kept_.emplace_back(std::move(*item));
  }
  if (kept_.empty()) return std::nullopt;
  return kept_[index % kept_.size()];
}

std::optional<ReadAhead::Item> ReadAhead::read(std::uint64_t index) {
  const std::uint64_t number = selection_.number(index);
  rowEnd_ = std::max(rowEnd_, index + 1);
  while (rowEnd_ - index < kLongestRow && selection_.number(rowEnd_) == number + (rowEnd_ - index) &&
         isInRequest(rowEnd_)) {
    ++rowEnd_;
  }
  const std::optional<EventList>& list = selection_.list();
  const bool listRepeats = list && selection_.place(index) >= list->size();
  if (repeatable_ || !listRepeats) {
    if (auto held = input_.read(number - 1, rowEnd_ - index)) return Item{std::move(*held), number, number - 1};
  }
  const std::optional<InputExtent> extent = input_.extent();
  const bool sound = extent && !extent->cut;
  if (sound && (extent->events == 0 || !isInRequest(index))) return std::nullopt;
  if (sound && repeatable_) {
    const std::uint64_t entry = (number - 1) % extent->events;
    if (auto held = input_.read(entry, rowEnd_ - index)) return Item{std::move(*held), number, entry};
  }
  ranDry_ = ranDry_ || !request_.warmUp;
  return std::nullopt;
}

bool ReadAhead::waitForRoom(std::uint64_t ordinal) {
  while (!thread_.cancelled()) {
    const std::uint64_t taken = taken_;
    mostInFlight_ = std::max(mostInFlight_, taken - std::min<std::uint64_t>(taken, retired_));
    const std::uint64_t ahead = ordinal - taken;
    const bool farAhead = ahead > kAheadPerEventInFlight * mostInFlight_ &&
                          (ahead >= kCells / 2 || bytes_ - ring_[taken % kCells].bytesBefore >= kAheadBytes);
    if (farAhead) {
      const std::uint64_t wakeAt = taken + std::max<std::uint64_t>(1, ahead / kWakeFraction);
      auto lock = thread_.lock();
      wakeAt_ = wakeAt;
      thread_.wait(lock, [&] { return taken_ >= wakeAt; });
    } else if (ring_[ordinal % kCells].busy.load(std::memory_order_acquire)) {
      std::this_thread::sleep_for(kBusyCellNap);
    } else {
      return true;
    }
  }
  return false;
}

void ReadAhead::publish(std::uint64_t ordinal, Item item) {
  const RawEvent& event = item.held.event;
  const auto size = static_cast<double>(event.bytes().size());
  recentBytes_ = sawEvent_ ? recentBytes_ + (size - recentBytes_) / kRecentEvents : size;
  // The size of batches follows this, and should not flicker.
  if (std::abs(recentBytes_ - static_cast<double>(meanBytes_.load(std::memory_order_relaxed))) > recentBytes_ / 8) {
    meanBytes_.store(static_cast<std::uint64_t>(recentBytes_), std::memory_order_relaxed);
  }
  sawEvent_ = true;
  sawFragment_ = sawFragment_ || event.hasFragments();
  Cell& cell = ring_[ordinal % kCells];
  cell.bytesBefore = bytes_;
  // An event keeps its whole block alive.
  const std::byte* block = item.held.memory.get();
  if (std::exchange(lastBlock_, block) != block) bytes_ += std::max(kChunkBytes, event.bytes().size());
  cell.item = std::move(item);
  cell.busy.store(true, std::memory_order_relaxed);
  published_ = ordinal + 1;
}

}  // namespace hitstream::pixel
