#pragma once

#include <cstdint>

#include "hitstream/kernel/Math.h"
#include "hitstream/kernel/Views.h"
#include "hitstream/tracker/Hits.h"

namespace hitstream::pixel {

/// The most that the layer pairs allow: three barrel layers and three disks.
inline constexpr unsigned kMaxHitsPerTrack = 6;

/// The hit numbers of a track, from the inside outwards. They are packed, because every one crosses the PCIe link.
class alignas(16) Ntuplet {
 public:
  HS_INLINE unsigned size() const { return static_cast<unsigned>(inner_ >> kSizeShift); }

  HS_INLINE std::uint32_t operator[](unsigned i) const {
    return static_cast<std::uint32_t>((i < kPerWord ? inner_ : outer_) >> (i % kPerWord * kHitBits)) & kMaxHits;
  }

  HS_INLINE void append(std::uint32_t hit) {
    const unsigned i = size();
    const std::uint64_t field = std::uint64_t{hit} << (i % kPerWord * kHitBits);
    inner_ += (std::uint64_t{1} << kSizeShift) + (i < kPerWord ? field : 0);
    outer_ += i < kPerWord ? 0 : field;
  }

 private:
  static constexpr unsigned kPerWord = 3;
  static constexpr unsigned kSizeShift = kPerWord * kHitBits;

  std::uint64_t inner_ = 0;
  std::uint64_t outer_ = 0;
};

enum class Quality : std::uint8_t { Bad = 0, Duplicate = 1, Loose = 2 };

/// The helix at its closest approach to the beam, which is (tip sin phi, -tip cos phi, zip). Units: cm, GeV, radians.
struct alignas(16) TrackFit {
  float phi = 0;
  float tip = 0;
  float signedPt = 0;  ///< the charge times pT
  float cotTheta = 0;
  float zip = 0;
  float eta = 0;
  float chi2 = 0;  ///< per degree of freedom

  // The covariance of (phi, tip, charge / pT) and that of (cot theta, zip). The two sets are uncorrelated.
  float phiVariance = 0;
  float phiTip = 0;
  float phiInvPt = 0;
  float tipVariance = 0;
  float tipInvPt = 0;
  float invPtVariance = 0;
  float cotThetaVariance = 0;
  float cotThetaZip = 0;
  float zipVariance = 0;

  HS_INLINE float pt() const { return math::abs(signedPt); }
  HS_INLINE int charge() const { return (signedPt > 0 ? 1 : 0) - (signedPt < 0 ? 1 : 0); }
};

/// A track's quality and the place of its fit.
class TrackStatus {
 public:
  static constexpr std::uint32_t kNotFitted = 0x0fffffff;

  TrackStatus() = default;
  HS_INLINE TrackStatus(Quality quality, std::uint32_t fit)
      : bits_(fit << kQualityBits | static_cast<std::uint32_t>(quality)) {}

  HS_INLINE Quality quality() const { return static_cast<Quality>(bits_ & ((1U << kQualityBits) - 1)); }
  HS_INLINE std::uint32_t fit() const { return bits_ >> kQualityBits; }
  HS_INLINE bool fitted() const { return fit() != kNotFitted; }

 private:
  static constexpr unsigned kQualityBits = 4;
  std::uint32_t bits_;
};

/// What the track finder met on its way to the ntuplets.
struct SearchCounts {
  std::uint32_t connections;
  std::uint32_t doublets;  ///< that have a connection
  std::uint32_t killed;    ///< by the early fishbone
};

/// Every ntuplet that was found, whatever its quality, in ntuplet order.
struct Tracks {
  List<Ntuplet> ntuplets;
  List<TrackStatus> statuses;
  /// In no particular order: reach them through fit().
  List<TrackFit> fits;
  /// Of this numbering of tracks, and of the hits that they refer to; see Lineage.h.
  const void* id = nullptr;
  const void* hitsId = nullptr;
  /// A longer track was fitted on this many of its hits.
  std::uint32_t mostFitHits = 4;

  HS_INLINE std::uint32_t size() const { return ntuplets.size(); }
  HS_INLINE std::uint32_t capacity() const { return ntuplets.capacity(); }
  HS_INLINE Quality quality(std::uint32_t track) const { return statuses[track].quality(); }

  /// All zeros for a duplicate that was not fitted, and for a fit that failed.
  HS_INLINE TrackFit fit(std::uint32_t track) const {
    return statuses[track].fitted() ? fits[statuses[track].fit()] : TrackFit{};
  }

  /// Whether a track is loose, and has at least these hits and this pT.
  HS_INLINE bool passes(std::uint32_t track, std::uint32_t minHits, float minPt) const {
    const TrackStatus status = statuses[track];
    const bool eligible = (status.quality() >= Quality::Loose) & (ntuplets[track].size() >= minHits);
    const float pt = eligible ? fits[status.fit()].pt() : 0.F;
    return eligible & (pt >= minPt);
  }

  static void columns(Columns<Tracks>& columns);

  template <class F>
  void visit(F&& f) {
    f(ntuplets);
    f(statuses);
    f(fits);
  }
};

}  // namespace hitstream::pixel
