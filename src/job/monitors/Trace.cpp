#include "hitstream/job/monitors/Trace.h"

#include <unistd.h>

#include <nlohmann/json.hpp>
#include <set>

#include "hitstream/base/Log.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::job {
namespace {

/// Over all slots: about 70 MB of JSON.
constexpr std::size_t kMaxIntervals = 500'000;
/// The two groups of rows, which the format calls processes.
constexpr int kThreadRows = 1;
constexpr int kStreamRows = 2;

int threadId() {
  thread_local const int kId = gettid();
  return kId;
}

/// Perfetto wants ids that are unique over all groups, and no thread of Linux has one this high.
unsigned rowOfStream(unsigned slot) { return (1U << 22) + 1 + slot; }

nlohmann::json nameEntry(const std::string& what, int group, unsigned row, const std::string& name) {
  return {{"ph", "M"}, {"name", what + "_name"}, {"pid", group}, {"tid", row}, {"args", {{"name", name}}}};
}

std::string nameOfEvents(std::uint64_t first, std::uint64_t last) {
  return first == last ? fmt::format("event {}", first) : fmt::format("events {} to {}", first, last);
}

}  // namespace

double Trace::now() const {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began_).count();
}

void Trace::eventsBegan(unsigned slot, std::span<const EventId> events) {
  PerSlot& own = slots_[slot];
  const bool full = own.intervals.size() >= kMaxIntervals / slots_.size();
  own.recording = !events.front().warmUp && !full;
  own.eventsLeftOut += full ? events.size() : 0;
  own.eventsBegan = now();
}

void Trace::eventsEnded(unsigned slot, std::span<const EventId> events) {
  PerSlot& own = slots_[slot];
  if (!own.recording) return;
  own.intervals.push_back({own.eventsBegan, now(), Kind::Events, 0, 0, events.front().number, events.back().number});
}

void Trace::stepBegan(const StepInfo& step) { slots_[step.slot].partBegan = now(); }

void Trace::stepEnded(const StepInfo& step) {
  PerSlot& own = slots_[step.slot];
  if (!own.recording) return;
  own.intervals.push_back({own.partBegan, now(), step.isAcquire ? Kind::Acquire : Kind::Produce, step.module,
                           threadId(), step.event.number, step.event.number});
  if (own.labels.size() <= step.module) own.labels.resize(step.module + 1);
  if (own.labels[step.module].empty()) own.labels[step.module] = step.label;
}

void Trace::suspended(unsigned slot) { slots_[slot].partBegan = now(); }

void Trace::resumed(unsigned slot) {
  PerSlot& own = slots_[slot];
  if (own.recording) own.intervals.push_back({own.partBegan, now(), Kind::Wait, 0, 0, 0, 0});
}

void Trace::write(const std::string& path) const {
  const auto entryOf = [&](unsigned slot, const Interval& interval) {
    nlohmann::json entry{{"ph", "X"}, {"ts", interval.begin}, {"dur", interval.end - interval.begin}};
    if (interval.kind == Kind::Acquire || interval.kind == Kind::Produce) {
      entry.update({{"pid", kThreadRows},
                    {"tid", interval.thread},
                    {"name", slots_[slot].labels[interval.module]},
                    {"cat", interval.kind == Kind::Acquire ? "acquire" : "produce"},
                    {"args", {{"event", interval.firstEvent}, {"stream", slot}}}});
    } else {
      entry.update(
          {{"pid", kStreamRows},
           {"tid", rowOfStream(slot)},
           {"cat", "stream"},
           {"name", interval.kind == Kind::Wait ? "device" : nameOfEvents(interval.firstEvent, interval.lastEvent)}});
    }
    return entry;
  };
  // An entry at a time, since all of them as a document would take gigabytes.
  OutputFile file(path);
  const auto add = [&](const nlohmann::json& entry) { file.write(",\n" + entry.dump()); };
  file.write("{\"traceEvents\":[\n" + nameEntry("process", kThreadRows, 0, "threads").dump());
  add(nameEntry("process", kStreamRows, 0, "streams"));
  std::set<int> threads;
  std::uint64_t leftOut = 0;
  for (unsigned slot = 0; slot < slots_.size(); ++slot) {
    add(nameEntry("thread", kStreamRows, rowOfStream(slot), fmt::format("stream {}", slot)));
    for (const Interval& interval : slots_[slot].intervals) {
      if (interval.thread != 0 && threads.insert(interval.thread).second) {
        add(nameEntry("thread", kThreadRows, static_cast<unsigned>(interval.thread), "worker"));
      }
      add(entryOf(slot, interval));
    }
    leftOut += slots_[slot].eventsLeftOut;
  }
  file.write("\n]}\n");
  file.commit();
  if (leftOut != 0) report("The trace is full: it lacks the last {} events", leftOut);
}

}  // namespace hitstream::job
