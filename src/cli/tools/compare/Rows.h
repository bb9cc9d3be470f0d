#pragma once

// The rows of the four tables whose meaning the comparison knows. Every value is held as a double, which is exact for
// the integers among them. Units: cm, GeV, radians.

#include <array>
#include <cstdint>
#include <string_view>

#include "hitstream/tracker/Tracks.h"

namespace hitstream::compare {

/// The value of a column that one side lacks, on both sides.
inline constexpr double kNotInBoth = -1;

enum class Kind : std::uint8_t { Integer, Real, NonNegative };

template <class Row>
struct Column {
  std::string_view name;
  double Row::* member;
  Kind kind = Kind::Integer;
  /// Whether a CSV table must have it.
  bool inCsv = true;
};

struct EventRow {
  double event, modules, digis, clusters, tracks, goodTracks, vertices;

  static constexpr std::string_view kTable = "events";
  static constexpr auto columns() {
    using R = EventRow;
    return std::to_array<Column<R>>({
        {"event", &R::event},
        {"modules", &R::modules},
        {"digis", &R::digis},
        {"clusters", &R::clusters},
        {"tracks", &R::tracks},
        {"good_tracks", &R::goodTracks},
        {"vertices", &R::vertices},
    });
  }
  double key() const { return event; }
};

struct HitRow {
  double event, hit, module, xLocal, yLocal, xLocalVariance, yLocalVariance, x, y, z, iphi, charge, sizeX, sizeY;

  static constexpr std::string_view kTable = "hits";
  static constexpr auto columns() {
    using R = HitRow;
    return std::to_array<Column<R>>({
        {"event", &R::event},
        {"hit", &R::hit},
        {"module", &R::module},
        {"x_local", &R::xLocal, Kind::Real},
        {"y_local", &R::yLocal, Kind::Real},
        {"x_local_var", &R::xLocalVariance, Kind::NonNegative},
        {"y_local_var", &R::yLocalVariance, Kind::NonNegative},
        {"x", &R::x, Kind::Real},
        {"y", &R::y, Kind::Real},
        {"z", &R::z, Kind::Real},
        {"iphi", &R::iphi},
        {"charge", &R::charge},
        {"size_x", &R::sizeX},
        {"size_y", &R::sizeY},
    });
  }
  double key() const { return hit; }
};

struct TrackRow {
  double event, track, quality, hitCount, hit0, hit1, hit2, hit3, hit4, pt, eta, phi, tip, zip, charge, chi2;
  double phiVariance, tipVariance, invPtVariance, cotThetaVariance, zipVariance, vertex;
  double hit5, cotTheta, phiTip, phiInvPt, tipInvPt, cotThetaZip;

  static constexpr std::string_view kTable = "tracks";
  static constexpr auto columns() {
    using R = TrackRow;
    return std::to_array<Column<R>>({
        {"event", &R::event},
        {"track", &R::track},
        {"quality", &R::quality},
        {"n_hits", &R::hitCount},
        {"hit0", &R::hit0},
        {"hit1", &R::hit1},
        {"hit2", &R::hit2},
        {"hit3", &R::hit3},
        {"hit4", &R::hit4},
        {"pt", &R::pt, Kind::NonNegative},
        {"eta", &R::eta, Kind::Real},
        {"phi", &R::phi, Kind::Real},
        {"tip", &R::tip, Kind::Real},
        {"zip", &R::zip, Kind::Real},
        {"charge", &R::charge},
        {"chi2", &R::chi2, Kind::Real},
        {"phi_var", &R::phiVariance, Kind::Real},
        {"tip_var", &R::tipVariance, Kind::Real},
        {"inv_pt_var", &R::invPtVariance, Kind::Real},
        {"cot_theta_var", &R::cotThetaVariance, Kind::Real},
        {"zip_var", &R::zipVariance, Kind::Real},
        {"vertex", &R::vertex},
        {"hit5", &R::hit5, Kind::Integer, false},
        {"cot_theta", &R::cotTheta, Kind::Real, false},
        {"phi_tip_cov", &R::phiTip, Kind::Real, false},
        {"phi_inv_pt_cov", &R::phiInvPt, Kind::Real, false},
        {"tip_inv_pt_cov", &R::tipInvPt, Kind::Real, false},
        {"cot_theta_zip_cov", &R::cotThetaZip, Kind::Real, false},
    });
  }
  double key() const { return track; }
  bool fitted() const { return pt != 0; }
  bool good() const { return quality >= static_cast<int>(pixel::Quality::Loose); }
};

struct VertexRow {
  double event, vertex, z, weight, chi2, ndof, sumPt2;

  static constexpr std::string_view kTable = "vertices";
  static constexpr auto columns() {
    using R = VertexRow;
    return std::to_array<Column<R>>({
        {"event", &R::event},
        {"vertex", &R::vertex},
        {"z", &R::z, Kind::Real},
        {"weight", &R::weight, Kind::Real},
        {"chi2", &R::chi2, Kind::Real},
        {"ndof", &R::ndof},
        {"sum_pt2", &R::sumPt2, Kind::Real},
    });
  }
  double key() const { return vertex; }
};

}  // namespace hitstream::compare
