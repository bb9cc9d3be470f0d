#include "hitstream/job/monitors/Latencies.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hitstream::job {
namespace {
constexpr double kShortest = 1e-7;
constexpr double kBinsPerEFold = 100;
}  // namespace

void Latencies::eventsBegan(unsigned slot, std::span<const EventId> /*events*/) {
  slots_[slot].began = std::chrono::steady_clock::now();
}

void Latencies::eventsEnded(unsigned slot, std::span<const EventId> events) {
  if (events.front().warmUp) return;
  PerSlot& own = slots_[slot];
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - own.began).count();
  const auto bin = static_cast<std::size_t>(std::log(std::max(1.0, seconds / kShortest)) * kBinsPerEFold);
  const std::scoped_lock lock(own.mutex);
  own.bins[std::min(bin, kBins - 1)] += events.size();
  own.maximum = std::max(own.maximum, seconds);
}

Latency Latencies::gather(bool forget) const {
  std::vector<std::uint64_t> upTo(kBins);
  double maximum = 0;
  for (PerSlot& slot : slots_) {
    const std::scoped_lock lock(slot.mutex);
    std::ranges::transform(upTo, slot.bins, upTo.begin(), std::plus());
    maximum = std::max(maximum, slot.maximum);
    if (!forget) continue;
    std::ranges::fill(slot.bins, 0);
    slot.maximum = 0;
  }
  std::partial_sum(upTo.begin(), upTo.end(), upTo.begin());
  const auto quantile = [&](double share) {
    const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(upTo.back())));
    const auto bin = static_cast<double>(std::ranges::lower_bound(upTo, rank) - upTo.begin());
    return std::min(maximum, kShortest * std::exp((bin + 0.5) / kBinsPerEFold));
  };
  return {quantile(0.5), quantile(0.99), maximum};
}

}  // namespace hitstream::job
