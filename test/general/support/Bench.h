#pragma once

// Runs the general finder's kernels on the host, without a job.

#include <functional>
#include <memory>
#include <vector>

#include "Sequence.h"
#include "hitstream/generator/Event.h"

namespace hitstream::test {

namespace general = pixel::general;

/// Each kernel runs as it does in a job, unless the test has another way for it.
struct Ways {
  std::function<void(const general::SortIntoGrid&)> sort{};
  std::function<void(const general::FindSeeds&)> seed{};
  std::function<void(const general::FollowSeeds&, const KernelContext&)> follow{};
  std::function<void(const general::SettleClaims&)> settle{};
};

struct FoundTrack {
  std::vector<std::uint32_t> hits;
  pixel::TrackFit fit;
};

struct Finding {
  std::vector<FoundTrack> tracks;
  pixel::Shortcuts shortcuts{};

  /// Byte for byte.
  bool operator==(const Finding& other) const;
};

inline constexpr general::Wanted kEverything{0, 0.3F, -7, 7, -4, 4, -1000, 1000};

pixel::Detector shippedDetector(const char* name);

/// The hits are in the order of their layers.
Finding find(const general::Plan& plan, const std::vector<generator::LayerHit>& hits, const Ways& ways = {});

}  // namespace hitstream::test
