#pragma once

#include <cstdint>
#include <vector>

#include "hitstream/framework/Monitor.h"

namespace hitstream::job {

/// Names each event and each step of a module in Nsight.
class NvtxRanges : public Monitor {
 public:
  explicit NvtxRanges(std::size_t slots) : open_(slots) {}

  void eventsBegan(unsigned slot, std::span<const EventId> events) override;
  void eventsEnded(unsigned slot, std::span<const EventId> events) override;
  void stepBegan(const StepInfo& step) override;
  void stepEnded(const StepInfo& step) override;

 private:
  std::vector<std::uint64_t> open_;
};

}  // namespace hitstream::job
