#include "SortedOnHost.h"

#include <numeric>

namespace hitstream::pixel {

void SortedOnHost::fill(const Search& search, const HitList& list, const std::vector<SearchHit>& all) {
  const std::uint32_t first = search.hits.layerStart[list.layer];
  const std::uint32_t last = search.hits.layerStart[list.layer + 1];
  members_.resize(last - first);
  std::size_t count = 0;
  for (std::uint32_t hit = first; hit < last; ++hit) {
    members_[count] = hit;
    count += DoubletCuts::mayStart(all[hit], list) ? 1 : 0;
  }
  members_.resize(count);

  const auto forEachCopy = [&](auto f) {
    for (const std::uint32_t hit : members_) {
      const unsigned bin = binOf(static_cast<int>(all[hit].phi));
      f(hit, bin, 0.F);
      if (bin < 2 * kRepeatedBins) f(hit, bin + PhiBins::kCount, float{kAzimuthTurn});
      if (bin >= PhiBins::kCount) f(hit, bin - PhiBins::kCount, -float{kAzimuthTurn});
    }
  };
  // Counted two places up, so that filling leaves the start of each bin in its own place.
  starts_.fill(0);
  forEachCopy([&](std::uint32_t /*hit*/, unsigned bin, float /*turn*/) { ++starts_[bin + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  const std::size_t size = std::size_t{starts_.back()} + kPadding;
  if (hits.size() < size) {
    for (auto* column : {&r, &z, &phi, &length}) column->resize(size);
    hits.resize(size);
  }
  forEachCopy([&](std::uint32_t hit, unsigned bin, float turn) {
    const std::uint32_t place = starts_[bin + 1]++;
    r[place] = all[hit].r;
    z[place] = all[hit].z;
    phi[place] = all[hit].phi + turn;
    length[place] = all[hit].length;
    hits[place] = hit;
  });
}

}  // namespace hitstream::pixel
