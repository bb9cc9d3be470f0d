#include "hitstream/framework/detail/EventFeed.h"

#include <algorithm>
#include <limits>

namespace hitstream {
namespace {
using Clock = std::chrono::steady_clock;
constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max();
/// With this many batches in flight, the device has enough to do while a further one fills.
constexpr int kShortBatches = 4;
}  // namespace

EventFeed::EventFeed(const Schedule& schedule, const RunLength& length)
    : schedule_(schedule),
      warmUp_(length.warmUp),
      first_(length.first),
      firstInSource_(length.first),
      passLength_(schedule.choice().size().value_or(1)) {
  const std::uint64_t onePass = schedule.choice().size().value_or(kEndless);
  end_ = length.events.value_or(length.time ? kEndless : onePass - std::min(onePass, first_));
  if (passLength_ == 0) end_ = 0;
  prepareSource(length);
  start_ = Clock::now();
  if (length.time) deadline_ = start_ + std::chrono::duration_cast<Clock::duration>(*length.time);
}

void EventFeed::prepareSource(const RunLength& length) {
  Source& source = schedule_.source();
  // To a source, no count means one pass.
  std::optional<std::uint64_t> count = length.time && !length.events ? kEndless : length.events;
  if (source.followsChoice()) return source.prepare({first_, count, warmUp_});
  const EventSelection& selection = schedule_.choice().selection();
  if (selection.sharded()) count = end_;
  const bool inARow =
      !selection.list() && (!selection.sharded() || end_ <= passLength_ - std::min(passLength_, first_));
  firstInSource_ = inARow && end_ != 0 ? schedule_.choice().position(first_) : 0;
  source.prepare({firstInSource_, count, warmUp_});
  if (inARow || source.supply().ready == kEndless) return;
  throw InputError("module '{}' reads its events in a row, so it can neither take a list of them nor repeat a shard",
                   source.label());
}

std::pair<EventFeed::Answer, unsigned> EventFeed::available(std::uint64_t first, const Batching& batching) const {
  const unsigned most =
      batching.isAutomatic() ? batching.eventsOf(schedule_.source().meanEventBytes()) : batching.most();
  const Source::Supply supply = this->supply();
  std::uint64_t end = supply.ended ? std::min(end_, supply.ready) : end_;
  if (deadline_ && first < end) {
    const std::uint64_t passEnd = std::max(passLength_, roundUp(first, passLength_));
    if (passEnd < first + most && Clock::now() >= *deadline_) end = std::min(end, passEnd);
  }
  if (first >= end || stopped_) return {Answer::Ended, 0};
  if (first >= supply.ready || objector(first) != nullptr) return {Answer::Later, 0};
  const auto count = static_cast<unsigned>(std::min<std::uint64_t>(most, std::min(end, supply.ready) - first));
  if (!batching.isAutomatic()) return {Answer::Events, count};
  if (count < most && supply.ready < end && inFlight_.load(std::memory_order_relaxed) >= kShortBatches) {
    return {Answer::Later, 0};
  }
  // A slow output thus gets its events from many workers at once, and not in lumps that each wait for one worker.
  unsigned admitted = count == most ? count : std::bit_floor(count);
  while (admitted > 1 && objector(first + admitted - 1) != nullptr) admitted /= 2;
  return {Answer::Events, admitted};
}

Source::Supply EventFeed::supply() const {
  const auto [ready, ended] = schedule_.source().supply();
  return {ready - std::min(ready, firstInSource_), ended};
}

const Module* EventFeed::objector(std::uint64_t ordinal) const {
  if (warmUp_) return nullptr;
  for (const Schedule::Node& node : schedule_.nodes()) {
    const Module& module = node.adapter().module();
    if (!module.admits(ordinal)) return &module;
  }
  return nullptr;
}

EventId EventFeed::identify(std::uint64_t ordinal) const {
  try {
    const Source& source = schedule_.source();
    const EventChoice& choice = schedule_.choice();
    const std::uint64_t index = first_ + ordinal;
    EventId event = source.identify(source.followsChoice() ? index : choice.position(index));
    if (choice.selection().list() && !source.followsChoice() && event.number != choice.selection().number(index)) {
      throw InputError(
          "it has event {} where event {} was looked for; a source with numbers of its own needs positionOf()",
          event.number, choice.selection().number(index));
    }
    event.ordinal = ordinal;
    event.warmUp = warmUp_;
    return event;
  } catch (...) {
    rethrowWithContext(fmt::format("after {} events, module '{}'", ordinal, schedule_.source().label()));
  }
}

EventFeed::Answer EventFeed::take(const Batching& batching, std::vector<EventId>& events) {
  events.clear();
  if (hasReturned_ && takeReturned(batching.eventsOf(schedule_.source().meanEventBytes()), events)) {
    ++inFlight_;
    return Answer::Events;
  }
  std::uint64_t first = next_;
  while (true) {
    const auto [answer, count] = available(first, batching);
    if (answer != Answer::Events) return answer;
    if (!next_.compare_exchange_weak(first, first + count)) continue;
    ++inFlight_;
    for (std::uint64_t ordinal = first; ordinal < first + count; ++ordinal) events.push_back(identify(ordinal));
    return answer;
  }
}

bool EventFeed::ready(const Batching& batching) const {
  return hasReturned_ || available(next_, batching).first != Answer::Later;
}

bool EventFeed::takeReturned(unsigned most, std::vector<EventId>& events) {
  const std::scoped_lock lock(mutex_);
  const auto last = returned_.begin() + static_cast<std::ptrdiff_t>(std::min<std::size_t>(most, returned_.size()));
  events.assign(returned_.begin(), last);
  returned_.erase(returned_.begin(), last);
  hasReturned_ = !returned_.empty();
  return !events.empty();
}

void EventFeed::giveBack(std::span<const EventId> events) {
  const std::scoped_lock lock(mutex_);
  returned_.insert(returned_.end(), events.begin(), events.end());
  std::ranges::sort(returned_, {}, &EventId::ordinal);
  hasReturned_ = true;
  batchEnded();
}

bool EventFeed::cutShort() const {
  const Source::Supply supply = this->supply();
  return stopped_ && next_ < (supply.ended ? std::min(end_, supply.ready) : end_);
}

}  // namespace hitstream
