#pragma once

#include <deque>

#include "hitstream/cli/tools/compare/Check.h"
#include "hitstream/cli/tools/compare/Matching.h"
#include "hitstream/cli/tools/compare/Results.h"
#include "hitstream/cli/tools/compare/Rows.h"

namespace hitstream::compare {

/// Every demand that the comparison makes, in the order of the summary.
class Checks {
 public:
  explicit Checks(const Options& chosen) : options(chosen) {}
  Checks(const Checks&) = delete;
  Checks& operator=(const Checks&) = delete;

  const std::deque<Check>& all() const { return all_; }

  Check& addOther(const std::string& table) { return add(fmt::format("rows of {} that agree", table)); }

  const Options options;

 private:
  /// Declared before the references into it.
  std::deque<Check> all_;

  Check& add(std::string name, double requiredFraction = 1, std::string unit = "") {
    return all_.emplace_back(options, std::move(name), requiredFraction, std::move(unit));
  }

 public:
  Check& tables = add("tables in both");
  Check& events = add("events in both");
  Check& completeness = add("row counts as the events table states");
  Check& counts = add("events with equal module, digi and cluster counts");
  Check& clusterCounts = add("events with equal cluster counts");
  Check& hitPositions = add(fmt::format("hits within {:g} um", options.hitTolerance), 1, "um");
  Check& hitDetails = add("hits with the same module, charge, size, iphi and variances");
  Check& ntupletCounts = add("ntuplets, by count alone", options.ntupletFraction);
  Check& ntuplets = add("ntuplets with the same hits and quality", options.ntupletFraction);
  Check& fits = add(fmt::format("fits within {:g} sigma", options.fitTolerance), 1, "sigma");
  Check& fitDetails = add("fits with the same chi2 and variances", 1, "(relative)");
  Check& vertexCounts = add("vertices, by count alone", options.vertexFraction);
  Check& vertices = add(fmt::format("vertices within {:g} um", options.vertexTolerance), options.vertexFraction);
  Check& vertexDetails = add("vertices with the same ndof, weight, chi2 and sum_pt2", options.vertexFraction);
  Check& assignments = add("tracks in the same vertex", options.vertexFraction);
  Check& histograms = add("histograms that agree");
};

// Each of these but the last two takes the rows of one event.

void compareHits(const std::vector<HitRow>& a, const std::vector<HitRow>& b, Checks& checks);

/// Pairs tracks by their hits, whatever their numbers.
Matching<TrackRow> compareTracks(const std::vector<TrackRow>& a, const std::vector<TrackRow>& b, Checks& checks);

/// Pairs vertices by their positions, whatever their numbers.
Matching<VertexRow> compareVertices(const std::vector<VertexRow>& a, const std::vector<VertexRow>& b, Checks& checks);

/// Whether paired tracks belong to paired vertices.
void compareAssignments(const Matching<TrackRow>& tracks, const Matching<VertexRow>& vertices, Checks& checks);

void compareOtherTables(const Results& a, const Results& b, Checks& checks);

void compareHistograms(const HistogramFile& a, const HistogramFile& b, Checks& checks);

}  // namespace hitstream::compare
