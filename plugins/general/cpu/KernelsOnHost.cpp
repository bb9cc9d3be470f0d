#include <algorithm>
#include <utility>

#include "FitTracks.h"
#include "OrderSeeds.h"
#include "SortIntoGrid.h"
#include "hitstream/kernel/Team.h"

namespace hitstream::pixel::general {
namespace {

struct SummingTeam : HostTeam {
  static std::uint32_t startsInPlace(std::uint32_t* counts, std::uint32_t size, std::uint32_t first) {
    for (std::uint32_t i = 0; i < size; ++i) first += std::exchange(counts[i], first);
    return first;
  }
};

}  // namespace

void SortIntoGrid::onHost(const KernelContext& /*context*/) const {
  const SortIntoGrid self = *this;
  for (std::uint32_t layer = 0; layer < grid.plan.surfaces.size(); ++layer) self.sort(SummingTeam{}, layer);
}

/// A CPU finds them zone by zone.
void OrderSeeds::onHost(const KernelContext& /*context*/) const { std::ranges::copy(seeds, ordered.begin()); }

void SettleClaims::onHost(const KernelContext& /*context*/) const {
  for (std::uint32_t i = 0, size = candidates.size(); i < size; ++i) settle(i);
}

void FitTracks::onHost(const KernelContext& /*context*/) const {
  const FitTracks self = *this;
  for (std::uint32_t i = 0, size = accepted.tracks.size(); i < size; ++i) self.fit(i);
}

void ListTracks::onHost(const KernelContext& /*context*/) const { list(SummingTeam{}); }

}  // namespace hitstream::pixel::general
