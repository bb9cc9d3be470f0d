#include <cmath>
#include <numbers>

#include "hitstream/cli/tools/compare/Checks.h"

namespace hitstream::compare {
namespace {

/// Six-hit ntuplets that differ only in the hit that a CSV table omits have the same key, and are paired in order.
auto hitsOf(const TrackRow& track) {
  return std::array{track.hit0, track.hit1, track.hit2, track.hit3, track.hit4, track.hit5, track.hitCount};
}

std::string nameOfTrack(const TrackRow& track) {
  std::string hits;
  for (const double hit : {track.hit0, track.hit1, track.hit2, track.hit3, track.hit4, track.hit5}) {
    if (hit >= 0) hits += fmt::format(" {:.0f}", hit);
  }
  return fmt::format("event {:.0f}, track {:.0f} ({:.0f} hits:{})", track.event, track.track, track.hitCount, hits);
}

/// The unit is the smaller of the two errors. The transverse variances that pixeltrack-standalone writes come from an
/// incomplete Jacobian, and nothing says which side holds them. This way they never widen the tolerance, and the order
/// of A and B does not matter. Without a positive variance on both sides, only equal values agree.
double inSigmas(double difference, double varianceA, double varianceB) {
  if (difference == 0) return 0;
  return std::abs(difference) / std::sqrt(std::max(0.0, std::min(varianceA, varianceB)));
}

RowDifference compareParameters(const TrackRow& a, const TrackRow& b, const Options& options) {
  RowDifference difference;
  const auto parameter = [&](std::string_view name, double inA, double inB, double TrackRow::* variance) {
    difference.requireWithin(name, inA, inB, inSigmas(inA - inB, a.*variance, b.*variance), options.fitTolerance);
  };
  const double turn = std::remainder(a.phi - b.phi, 2 * std::numbers::pi);
  difference.requireWithin("phi", a.phi, b.phi, inSigmas(turn, a.phiVariance, b.phiVariance), options.fitTolerance);
  parameter("tip", a.tip, b.tip, &TrackRow::tipVariance);
  parameter("charge/pt", a.charge / a.pt, b.charge / b.pt, &TrackRow::invPtVariance);
  parameter("sinh(eta)", std::sinh(a.eta), std::sinh(b.eta), &TrackRow::cotThetaVariance);
  parameter("cot_theta", a.cotTheta, b.cotTheta, &TrackRow::cotThetaVariance);
  parameter("zip", a.zip, b.zip, &TrackRow::zipVariance);
  return difference;
}

RowDifference compareDetails(const TrackRow& a, const TrackRow& b, const Options& options) {
  RowDifference difference;
  difference.requireClose("chi2", a.chi2, b.chi2, options.relativeTolerance, kChi2Floor);
  difference.requireClose("cot_theta_var", a.cotThetaVariance, b.cotThetaVariance, options.relativeTolerance);
  difference.requireClose("zip_var", a.zipVariance, b.zipVariance, options.relativeTolerance);
  // pixeltrack-standalone writes no covariances, so where they are, the transverse variances are sound too.
  if (a.phiTip == kNotInBoth && b.phiTip == kNotInBoth) return difference;
  difference.requireClose("phi_var", a.phiVariance, b.phiVariance, options.relativeTolerance);
  difference.requireClose("tip_var", a.tipVariance, b.tipVariance, options.relativeTolerance);
  difference.requireClose("inv_pt_var", a.invPtVariance, b.invPtVariance, options.relativeTolerance);
  using Member = double TrackRow::*;
  const auto covariance = [&](std::string_view name, Member value, Member first, Member second) {
    const double off = inSigmas(a.*value - b.*value, a.*first * a.*second, b.*first * b.*second);
    difference.requireWithin(name, a.*value, b.*value, off, options.relativeTolerance);
  };
  covariance("phi_tip_cov", &TrackRow::phiTip, &TrackRow::phiVariance, &TrackRow::tipVariance);
  covariance("phi_inv_pt_cov", &TrackRow::phiInvPt, &TrackRow::phiVariance, &TrackRow::invPtVariance);
  covariance("tip_inv_pt_cov", &TrackRow::tipInvPt, &TrackRow::tipVariance, &TrackRow::invPtVariance);
  covariance("cot_theta_zip_cov", &TrackRow::cotThetaZip, &TrackRow::cotThetaVariance, &TrackRow::zipVariance);
  return difference;
}

void comparePair(const TrackRow& a, const TrackRow& b, Checks& checks) {
  const auto name = [&] {
    return nameOfTrack(a) + (a.track == b.track ? "" : fmt::format(", track {:.0f} in B", b.track));
  };
  RowDifference status;
  status.requireEqual("quality", a.quality, b.quality);
  // A duplicate is fitted or not, depending on the cleaning that removed it.
  status.requireEqual("fitted", a.fitted() ? 1 : 0, b.fitted() ? 1 : 0);
  status.countIn(checks.ntuplets, name);

  if (a.fitted() && b.fitted()) {
    compareParameters(a, b, checks.options).countIn(checks.fits, name);
    compareDetails(a, b, checks.options).countIn(checks.fitDetails, name);
  } else if ((a.good() && !a.fitted()) || (b.good() && !b.fitted())) {
    checks.fits.expect(false, [&] { return name() + ": a good track has no fit"; });
  }
}

}  // namespace

Matching<TrackRow> compareTracks(const std::vector<TrackRow>& a, const std::vector<TrackRow>& b, Checks& checks) {
  auto tracks = match(a, b, hitsOf);
  countUnpaired(tracks, checks.ntuplets, nameOfTrack);
  for (const auto& pair : tracks.pairs) comparePair(*pair.a, *pair.b, checks);
  return tracks;
}

}  // namespace hitstream::compare
