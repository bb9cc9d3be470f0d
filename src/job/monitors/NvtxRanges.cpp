#include "hitstream/job/monitors/NvtxRanges.h"

#include "hitstream/device/detail/Profiler.h"

namespace hitstream::job {

void NvtxRanges::eventsBegan(unsigned slot, std::span<const EventId> events) {
  open_[slot] =
      profiler::start(events.size() == 1 ? fmt::format("event {}", events.front().number)
                                         : fmt::format("events {} to {}", events.front().number, events.back().number));
}

void NvtxRanges::eventsEnded(unsigned slot, std::span<const EventId> /*events*/) { profiler::end(open_[slot]); }

void NvtxRanges::stepBegan(const StepInfo& step) {
  profiler::push(fmt::format("{} {}, event {}", step.label, step.isAcquire ? "acquire" : "produce", step.event.number));
}

void NvtxRanges::stepEnded(const StepInfo& /*step*/) { profiler::pop(); }

}  // namespace hitstream::job
