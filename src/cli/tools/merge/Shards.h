#pragma once

// What the inputs of a merge must have in common, and the order in which their events are taken.

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hitstream/base/Coverage.h"
#include "hitstream/results/Provenance.h"

namespace hitstream::merge {

struct Shard {
  std::string path;
  Coverage covered;
  results::Provenance made{};
};

/// The events of all the shards. Throws InputError if two have one in common.
Coverage joinCoverage(std::span<const Shard> shards);

/// The provenance of the whole. Throws InputError unless the shards are separate parts of one job.
results::Provenance joinProvenance(std::span<const Shard> shards);

/// Names the events that the whole lacks: in a warning, or if `refuse` is set, in an InputError.
void reportGaps(const results::Provenance& whole, bool refuse);

/// Calls copy(reader, first, last) for each run of events that a shard covers, in the order of the events. A shard's
/// reader comes from open(shard) and goes to close(reader) after its last run, so only interleaved ones are open
/// together.
template <class Open, class Copy, class Close>
void inEventOrder(std::span<const Shard> shards, Open open, Copy copy, Close close) {
  struct Run {
    std::uint64_t first;
    std::uint64_t last;
    std::size_t shard;
  };
  std::vector<Run> runs;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    if (shards[i].covered.empty()) close(*open(shards[i]));
    for (const auto& [first, last] : shards[i].covered.runs()) runs.push_back({first, last, i});
  }
  std::ranges::sort(runs, {}, &Run::first);
  std::vector<std::invoke_result_t<Open, const Shard&>> readers(shards.size());
  for (const Run& run : runs) {
    auto& reader = readers[run.shard];
    if (!reader) reader = open(shards[run.shard]);
    copy(*reader, run.first, run.last);
    if (run.last != shards[run.shard].covered.runs().rbegin()->second) continue;
    close(*reader);
    reader.reset();
  }
}

}  // namespace hitstream::merge
