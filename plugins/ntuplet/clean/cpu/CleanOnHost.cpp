#include "clean/cpu/CleanOnHost.h"

#include <algorithm>
#include <span>
#include <vector>

#include "hitstream/kernel/Scratch.h"

namespace hitstream::pixel {
namespace {

constexpr atomic::Key64 kNoBid = Cleaning::kNoBid;

atomic::Key64 onesIf(bool condition) { return atomic::Key64{0} - static_cast<atomic::Key64>(condition); }

/// Shared-doublet cleaning. Each round first lists those who bid in it, so that no branch depends on a track.
class Auction {
 public:
  void run(std::span<const Candidate> candidates, Span<atomic::Key64> best, unsigned rounds) {
    bids_.resize(candidates.size());
    bidders_.resize(candidates.size());
    for (std::size_t i = 0; i < candidates.size(); ++i) bids_[i] = candidates[i].bid();
    for (unsigned round = 0; round < rounds; ++round) {
      std::size_t count = 0;
      for (std::uint32_t i = 0; i < candidates.size(); ++i) {
        bidders_[count].candidate = i;
        count += candidates[i].rounds >> round & (lost(i) ? 0 : 1);
      }
      const std::span bidders(bidders_.data(), count);
      for (auto& [i, doublet] : bidders) {
        doublet = candidates[i].doublets[candidates[i].placeOf(round)];
        best[doublet] = kNoBid;
      }
      for (const auto [i, doublet] : bidders) best[doublet] = std::min(best[doublet], bids_[i]);
      for (const auto [i, doublet] : bidders) bids_[i] |= onesIf(best[doublet] != bids_[i]);
    }
  }

  bool lost(std::uint32_t candidate) const { return bids_[candidate] == kNoBid; }

 private:
  struct Bidder {
    std::uint32_t candidate;
    std::uint32_t doublet;
  };

  std::vector<atomic::Key64> bids_;
  std::vector<Bidder> bidders_;
};

}  // namespace

void CleanOnHost::onHost(const KernelContext& /*context*/) const {
  auto& auction = threadScratch<Auction>();
  const std::uint32_t size = candidates.size();
  auction.run({candidates.data(), size}, bids, rounds);

  // The places beyond a track's size repeat its first hit.
  const auto forEachHit = [this](Ntuplet ntuplet, auto f) {
    HS_UNROLL
    for (unsigned k = 0; k < kMaxHitsPerTrack; ++k) {
      f(hitClaims[ntuplet[0] ^ ((ntuplet[0] ^ ntuplet[k]) & static_cast<std::uint32_t>(onesIf(k < ntuplet.size())))]);
    }
  };
  std::ranges::fill(hitClaims, 0);
  for (std::uint32_t i = 0; i < size; ++i) {
    const Ntuplet ntuplet = tracks.ntuplets[candidates[i].track];
    const atomic::Key64 own = claim(candidates[i], ntuplet) & ~onesIf(auction.lost(i));
    forEachHit(ntuplet, [&](atomic::Key64& highest) { highest = std::max(highest, own); });
  }
  for (std::uint32_t i = 0; i < size; ++i) {
    const Ntuplet ntuplet = tracks.ntuplets[candidates[i].track];
    const atomic::Key64 own = claim(candidates[i], ntuplet);
    bool beaten = auction.lost(i);
    forEachHit(ntuplet, [&](atomic::Key64 highest) { beaten |= highest != own; });
    TrackStatus& status = tracks.statuses[candidates[i].track];
    status = {beaten ? Quality::Duplicate : Quality::Loose, status.fit()};
  }
}

}  // namespace hitstream::pixel
