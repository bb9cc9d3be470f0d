#include "search/cpu/SortedOnHost.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace hitstream::pixel {

void SortedOnHost::fill(const Search& search) {
  const Hits hits = search.hits;
  const DoubletCuts cuts = search.doubletCuts;
  const std::uint32_t size = hits.size();
  if (all.size() < size) {
    members_.resize(size);
    layers.resize(size);
    all.resize(size);
  }
  for (std::uint32_t hit = 0; hit < size; ++hit) all[hit] = cuts.searchHit(hits.positions[hit], hits.shapes[hit]);
  starts_.resize(search.topology.lists.size());
  std::uint32_t place = 0;
  for (unsigned i = 0; i < starts_.size(); ++i) {
    const HitList list = search.topology.lists[i];
    const std::uint32_t first = hits.layerStart[list.layer];
    const std::uint32_t last = hits.layerStart[list.layer + 1];
    std::size_t count = 0;
    if (i < kLayers) {
      count = last - first;
      std::iota(members_.data(), members_.data() + count, first);
      std::fill_n(layers.data() + first, count, i);
    } else {
      for (std::uint32_t hit = first; hit < last; ++hit) {
        members_[count] = hit;
        count += DoubletCuts::mayStart(all[hit], list) ? 1 : 0;
      }
    }
    place = append(hits, count, place, starts_[i]);
  }
}

atomic::Key64 SortedOnHost::combinationsAt(const Search& search, const Junction& junction) const {
  const auto hitsIn = [this](unsigned layer, unsigned sector) {
    const std::uint32_t* starts = bins(layer) + sector * Search::kBinsPerSector;
    return starts[Search::kBinsPerSector] - starts[0];
  };
  atomic::Key64 sum = 0;
  for (unsigned sector = 0; sector < Search::kSectors; ++sector)
    sum += search.combinationsFrom(junction, sector, hitsIn);
  return sum;
}

std::uint32_t SortedOnHost::append(const Hits& hits, std::size_t count, std::uint32_t place, Starts& starts) {
  const std::span members(members_.data(), count);
  const HitShape* shapes = hits.shapes.data();
  // Each bin is counted and filled one place up, which leaves its start in its own place.
  std::uint32_t* cursors = &starts[kRepeatedBins + 1];
  std::fill_n(cursors, PhiBins::kCount, 0);
  for (const std::uint32_t hit : members) ++cursors[binOf(shapes[hit].phi)];
  starts[0] = place;
  for (unsigned bin = 0; bin < kRepeatedBins; ++bin) {
    starts[bin + 1] = starts[bin] + cursors[PhiBins::kCount - kRepeatedBins + bin];
  }
  const std::uint32_t begin = starts[kRepeatedBins];
  std::exclusive_scan(cursors, cursors + PhiBins::kCount, cursors, begin);

  const std::size_t room = begin + 2 * count + kPadding;
  if (tags.size() < room) {
    for (auto* column : {&r, &z, &phi, &length}) column->resize(room);
    tags.resize(room);
  }
  for (const std::uint32_t hit : members) {
    const HitShape shape = shapes[hit];
    const std::uint32_t to = cursors[binOf(shape.phi)]++;
    const SearchHit entry = all[hit];
    r[to] = entry.r;
    z[to] = entry.z;
    phi[to] = entry.phi;
    length[to] = entry.length;
    tags[to] = std::uint32_t{shape.module} << kHitBits | hit;
  }

  const std::uint32_t end = cursors[PhiBins::kCount - 1];
  for (unsigned bin = 0; bin < kRepeatedBins; ++bin) cursors[PhiBins::kCount + bin] = cursors[bin] + (end - begin);
  repeat(end - (begin - place), end, place, -float{kAzimuthTurn});
  repeat(begin, cursors[kRepeatedBins - 1], end, float{kAzimuthTurn});
  std::fill_n(&r[starts.back()], kPadding, NAN);
  return starts.back() + kPadding;
}

void SortedOnHost::repeat(std::uint32_t begin, std::uint32_t end, std::uint32_t to, float turn) {
  for (std::uint32_t from = begin; from < end; ++from, ++to) {
    r[to] = r[from];
    z[to] = z[from];
    phi[to] = phi[from] + turn;
    length[to] = length[from];
    tags[to] = tags[from];
  }
}

}  // namespace hitstream::pixel
