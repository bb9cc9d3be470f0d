// The columns of hits, tracks and vertices in every file and table. docs/formats.md describes them.

#include <algorithm>

#include "hitstream/base/Table.h"
#include "hitstream/tracker/Hits.h"
#include "hitstream/tracker/TrackHits.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {
namespace {

/// A member of the elements of a list.
template <auto List, auto Member>
constexpr auto kField = [](const auto& product, std::uint32_t row) { return (product.*List)[row].*Member; };

template <auto Member>
constexpr auto kOfFit = [](const Tracks& tracks, std::uint32_t row) { return tracks.fit(row).*Member; };

template <unsigned K>
constexpr auto kHit = [](const Tracks& tracks, std::uint32_t row) {
  const Ntuplet hits = tracks.ntuplets[row];
  // Without a branch, which could not be predicted.
  return static_cast<int>(hits[K]) | -static_cast<int>(K >= hits.size());
};

}  // namespace

void Hits::columns(Columns<Hits>& columns) {
  constexpr const char* kGlobal = "global position, relative to the beam spot";
  constexpr const char* kExtent = "extent of the cluster; negative at the sensor's edge";
  columns.addNumber("hit");
  columns.add("module", "", "index of the module", kField<&Hits::shapes, &HitShape::module>);
  columns.add("x_local", "cm", "position from the centre of the sensor, across the rows",
              kField<&Hits::locals, &HitLocal::x>);
  columns.add("y_local", "cm", "position from the centre of the sensor, across the columns",
              kField<&Hits::locals, &HitLocal::y>);
  columns.add("x_local_var", "cm^2", "variance of x_local", kField<&Hits::locals, &HitLocal::varianceX>);
  columns.add("y_local_var", "cm^2", "variance of y_local", kField<&Hits::locals, &HitLocal::varianceY>);
  columns.add("x", "cm", kGlobal, kField<&Hits::positions, &HitPosition::x>);
  columns.add("y", "cm", kGlobal, kField<&Hits::positions, &HitPosition::y>);
  columns.add("z", "cm", kGlobal, kField<&Hits::positions, &HitPosition::z>);
  columns.add("iphi", "pi/32768 rad", "azimuth", kField<&Hits::shapes, &HitShape::phi>);
  columns.add("charge", "e", "charge of the cluster", [](const Hits& hits, auto row) { return hits.charges[row]; });
  columns.add("size_x", "pitch/8", kExtent, kField<&Hits::shapes, &HitShape::sizeX>);
  columns.add("size_y", "pitch/8", kExtent, kField<&Hits::shapes, &HitShape::sizeY>);
}

void Tracks::columns(Columns<Tracks>& columns) {
  constexpr const char* kOfHit = "number of a hit, from the inside outwards, or -1";
  columns.addNumber("track");
  columns.add("quality", "", "0 bad, 1 duplicate, 2 loose",
              [](const Tracks& tracks, auto row) { return tracks.quality(row); });
  columns.add("n_hits", "", "number of hits",
              [](const Tracks& tracks, auto row) { return static_cast<int>(tracks.ntuplets[row].size()); });
  columns.add("hit0", "", kOfHit, kHit<0>);
  columns.add("hit1", "", kOfHit, kHit<1>);
  columns.add("hit2", "", kOfHit, kHit<2>);
  columns.add("hit3", "", kOfHit, kHit<3>);
  columns.add("hit4", "", kOfHit, kHit<4>);
  columns.add("hit5", "", kOfHit, kHit<kMaxHitsPerTrack - 1>, InCsv::No);
  columns.add("pt", "GeV", "transverse momentum; 0 if not fitted",
              [](const Tracks& tracks, auto row) { return tracks.fit(row).pt(); });
  columns.add("eta", "", "pseudorapidity", kOfFit<&TrackFit::eta>);
  columns.add("phi", "rad", "azimuth of the momentum at the closest approach to the beam", kOfFit<&TrackFit::phi>);
  columns.add("tip", "cm", "signed transverse impact parameter", kOfFit<&TrackFit::tip>);
  columns.add("zip", "cm", "z at the closest approach to the beam", kOfFit<&TrackFit::zip>);
  columns.add("charge", "e", "charge; 0 if not fitted",
              [](const Tracks& tracks, auto row) { return tracks.fit(row).charge(); });
  columns.add("cot_theta", "", "cotangent of the polar angle", kOfFit<&TrackFit::cotTheta>, InCsv::No);
  columns.add("chi2", "", "chi-square per degree of freedom", kOfFit<&TrackFit::chi2>);
  columns.add("phi_var", "rad^2", "variance of phi", kOfFit<&TrackFit::phiVariance>);
  columns.add("tip_var", "cm^2", "variance of tip", kOfFit<&TrackFit::tipVariance>);
  columns.add("inv_pt_var", "1/GeV^2", "variance of charge/pt", kOfFit<&TrackFit::invPtVariance>);
  columns.add("phi_tip_cov", "rad cm", "covariance of phi and tip", kOfFit<&TrackFit::phiTip>, InCsv::No);
  columns.add("phi_inv_pt_cov", "rad/GeV", "covariance of phi and charge/pt", kOfFit<&TrackFit::phiInvPt>, InCsv::No);
  columns.add("tip_inv_pt_cov", "cm/GeV", "covariance of tip and charge/pt", kOfFit<&TrackFit::tipInvPt>, InCsv::No);
  columns.add("cot_theta_var", "", "variance of cot_theta", kOfFit<&TrackFit::cotThetaVariance>);
  columns.add("zip_var", "cm^2", "variance of zip", kOfFit<&TrackFit::zipVariance>);
  columns.add("cot_theta_zip_cov", "cm", "covariance of cot_theta and zip", kOfFit<&TrackFit::cotThetaZip>, InCsv::No);
}

void TrackHits::columns(Columns<TrackHits>& columns) {
  columns.add("track", "", "number of the track", [](const TrackHits& lists, auto row) {
    return static_cast<std::int32_t>(std::upper_bound(lists.ends.begin(), lists.ends.end(), row) - lists.ends.begin());
  });
  columns.add("hit", "", "number of one of its hits, from the inside outwards",
              [](const TrackHits& lists, auto row) { return static_cast<std::int32_t>(lists.hits[row]); });
}

void Vertices::columns(Columns<Vertices>& columns) {
  columns.addNumber("vertex");
  columns.add("z", "cm", "position, relative to the beam spot", kField<&Vertices::vertices, &Vertex::z>);
  columns.add("weight", "1/cm^2", "inverse of the variance of z", kField<&Vertices::vertices, &Vertex::weight>);
  columns.add("chi2", "", "chi-square", kField<&Vertices::vertices, &Vertex::chi2>);
  columns.add("ndof", "", "its tracks, less one", kField<&Vertices::vertices, &Vertex::ndof>);
  columns.add("sum_pt2", "GeV^2", "sum of the squared pt of its tracks", kField<&Vertices::vertices, &Vertex::sumPt2>);
}

}  // namespace hitstream::pixel
