#include "hitstream/framework/detail/EventFeed.h"

#include <algorithm>
#include <limits>

namespace hitstream {
namespace {
using Clock = std::chrono::steady_clock;
constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max();
}  // namespace

EventFeed::EventFeed(const Schedule& schedule, const RunLength& length)
    : schedule_(schedule),
      warmUp_(length.warmUp),
      first_(length.first),
      passLength_(schedule.source().size().value_or(1)) {
  const std::uint64_t onePass = schedule.source().size().value_or(kEndless);
  end_ = length.events.value_or(length.time ? kEndless : onePass - std::min(onePass, first_));
  if (passLength_ == 0) end_ = 0;
  if (length.time) deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(*length.time);
}

std::pair<EventFeed::Answer, unsigned> EventFeed::available(std::uint64_t first, unsigned most) const {
  const Source::Supply supply = this->supply();
  std::uint64_t end = supply.ended ? std::min(end_, supply.ready) : end_;
  if (deadline_ && first < end) {
    const std::uint64_t passEnd = std::max(passLength_, roundUp(first, passLength_));
    if (passEnd < first + most && Clock::now() >= *deadline_) end = std::min(end, passEnd);
  }
  if (first >= end || stopped_) return {Answer::Ended, 0};
  if (first >= supply.ready || objector(first) != nullptr) return {Answer::Later, 0};
  return {Answer::Events, static_cast<unsigned>(std::min<std::uint64_t>(most, std::min(end, supply.ready) - first))};
}

Source::Supply EventFeed::supply() const {
  const auto [ready, ended] = schedule_.source().supply();
  return {ready - std::min(ready, first_), ended};
}

const Module* EventFeed::objector(std::uint64_t ordinal) const {
  if (warmUp_) return nullptr;
  for (const Schedule::Node& node : schedule_.nodes()) {
    const Module& module = node.worker().module();
    if (!module.admits(ordinal)) return &module;
  }
  return nullptr;
}

EventId EventFeed::identify(std::uint64_t ordinal) const {
  try {
    EventId event = schedule_.source().identify(first_ + ordinal);
    event.ordinal = ordinal;
    event.warmUp = warmUp_;
    return event;
  } catch (...) {
    rethrowWithContext(fmt::format("after {} events, module '{}'", ordinal, schedule_.source().label()));
  }
}

EventFeed::Answer EventFeed::take(unsigned most, std::vector<EventId>& events) {
  events.clear();
  if (hasReturned_ && takeReturned(most, events)) return Answer::Events;
  std::uint64_t first = next_;
  while (true) {
    const auto [answer, count] = available(first, most);
    if (answer != Answer::Events) return answer;
    if (!next_.compare_exchange_weak(first, first + count)) continue;
    for (std::uint64_t ordinal = first; ordinal < first + count; ++ordinal) events.push_back(identify(ordinal));
    return answer;
  }
}

bool EventFeed::ready(unsigned most) const { return hasReturned_ || available(next_, most).first != Answer::Later; }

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
}

bool EventFeed::cutShort() const {
  const Source::Supply supply = this->supply();
  return stopped_ && next_ < (supply.ended ? std::min(end_, supply.ready) : end_);
}

}  // namespace hitstream
