#include "Clean.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

/// The doublet of a track in a round, or kNone. Its place is no index, so that the track can stay in registers.
HS_DEVICE_INLINE std::uint32_t doubletIn(const Candidate& candidate, unsigned round) {
  std::uint32_t doublet = kNone;
#pragma unroll
  for (unsigned k = 0; k < kMaxDoubletsPerTrack; ++k) {
    if (k == candidate.placeOf(round)) doublet = candidate.doublets[k];
  }
  return (candidate.rounds >> round & 1) != 0 ? doublet : kNone;
}

}  // namespace

__device__ void Clean::onDevice(const KernelContext& /*context*/) const {
  const std::uint32_t size = candidates.size();
  // A thread keeps its first tracks in registers, which is all of them in a usual event.
  constexpr unsigned kKept = 3;
  Candidate kept[kKept];
#pragma unroll
  for (unsigned k = 0; k < kKept; ++k) {
    kept[k] = threadIdx.x + k * kThreads < size ? candidates[threadIdx.x + k * kThreads] : Candidate{};
  }
  // All of look(), which only loads, comes before act(), so that the loads overlap.
  const auto step = [&](auto look, auto act) {
    decltype(look(kept[0])) seen[kKept];
#pragma unroll
    for (unsigned k = 0; k < kKept; ++k) seen[k] = look(kept[k]);
#pragma unroll
    for (unsigned k = 0; k < kKept; ++k) {
      if (threadIdx.x + k * kThreads < size) act(kept[k], seen[k]);
    }
#pragma unroll 1
    for (std::uint32_t i = threadIdx.x + kKept * kThreads; i < size; i += kThreads) {
      Candidate further = candidates[i];
      act(further, look(further));
      if (further.rounds == 0) candidates[i].rounds = 0;
    }
    __syncthreads();
  };

  // In each step a track learns how its last bid fared, and, if it is still loose, makes the next.
#pragma unroll 1
  for (unsigned round = 0; round <= kMaxRounds; ++round) {
    step(
        [&](const Candidate& candidate) {
          const std::uint32_t last = round == 0 ? kNone : doubletIn(candidate, round - 1);
          return last != kNone ? bids[last] : candidate.bid();
        },
        [&](Candidate& candidate, atomic::Key64 best) {
          if (best != candidate.bid()) candidate.rounds = 0;
          const std::uint32_t next = doubletIn(candidate, round);
          if (next != kNone) atomic::min(bids[next], candidate.bid());
        });
  }
  // A track that is demoted has no hits here.
  const auto hitsOf = [&](const Candidate& candidate) {
    return candidate.rounds != 0 ? tracks.ntuplets[candidate.track] : Ntuplet{};
  };
  step(hitsOf, [&](const Candidate& candidate, Ntuplet ntuplet) {
#pragma unroll
    for (unsigned k = 0; k < kMaxHitsPerTrack; ++k) {
      if (k < ntuplet.size()) atomic::max(hitClaims[ntuplet[k]], claim(candidate, ntuplet));
    }
  });
  step(hitsOf, [&](const Candidate& candidate, Ntuplet ntuplet) {
    const TrackStatus status = tracks.statuses[candidate.track];
    const atomic::Key64 own = claim(candidate, ntuplet);
    bool beaten = candidate.rounds == 0;
#pragma unroll
    for (unsigned k = 0; k < kMaxHitsPerTrack; ++k) beaten |= (k < ntuplet.size() ? hitClaims[ntuplet[k]] : own) != own;
    if (beaten) tracks.statuses[candidate.track] = {Quality::Duplicate, status.fit()};
  });
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::Clean)
