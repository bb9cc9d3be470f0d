#include "hitstream/framework/EventChoice.h"

#include <algorithm>

#include "hitstream/base/Log.h"
#include "hitstream/framework/Module.h"

namespace hitstream {
namespace {

/// Further numbers of a list are looked up only when their turn comes.
constexpr std::uint64_t kNumbersCheckedAhead = 1 << 20;

template <class T>
T chosen(const Declarations& source, const char* name, const T& otherwise) {
  const ParameterInfo* parameter = source.findParameter(name);
  return parameter->about.bearing == Bearing::Events ? parameter->value.as<T>(name) : otherwise;
}

}  // namespace

void EventChoice::declare(Declarations& source) {
  const auto add = [&](const char* name, const auto& fallback, const char* description) {
    if (source.findParameter(name) != nullptr) return;
    source.parameter(name, fallback, {.description = description, .bearing = Bearing::Events});
  };
  add("events", std::string(), "the events to run, such as 3,7-9; empty for all");
  add("skipEvents", std::uint64_t{0}, "how many of those to leave out at the start");
  add("shard", std::string(), "the part of the job to run, such as 0/4; empty for all");
  add("jobEvents", std::int64_t{-1}, "the events that the shards divide; negative for one pass");
}

EventChoice::EventChoice(Source& source, const Declarations& declarations)
    : source_(source),
      selection_(chosen<std::string>(declarations, "events", ""), chosen<std::uint64_t>(declarations, "skipEvents", 0),
                 chosen<std::string>(declarations, "shard", ""), chosen<std::int64_t>(declarations, "jobEvents", -1)) {
  source.begin();
  if (selection_.sharded()) {
    source.measure();
    if (!extent()) {
      throw InputError("a shard needs the number of events beforehand, which module '{}' cannot tell", source.label());
    }
    selection_.split(*extent());
  }
  if (const std::optional<EventList>& list = selection_.list()) {
    for (std::uint64_t i = 0; i < std::min(list->size(), kNumbersCheckedAhead); ++i) source.positionOf((*list)[i]);
  }
  source.expectChoice(*this);
  noteIfEmpty();
}

std::uint64_t EventChoice::position(std::uint64_t index) const {
  return selection_.list() ? source_.positionOf(selection_.number(index)) : selection_.place(index);
}

std::optional<InputExtent> EventChoice::extent() const {
  const std::optional<std::uint64_t> events = source_.size();
  return events ? std::optional(InputExtent{*events, !source_.repeats()}) : std::nullopt;
}

void EventChoice::noteIfEmpty() {
  if (selection_.skipped() == 0 || noted_) return;
  const std::optional<InputExtent> known = extent();
  noted_ = known && !known->cut && known->events != 0 && selection_.skipsAll(*known);
  if (noted_) logNote("no event is left after skipping {}", selection_.skipped());
}

}  // namespace hitstream
