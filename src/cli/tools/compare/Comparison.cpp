#include "hitstream/cli/tools/compare/Comparison.h"

#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/compare/Checks.h"
#include "hitstream/cli/tools/compare/Table.h"

namespace hitstream::compare {
namespace {

/// The tables of A or of B, all at the same event.
struct Side {
  Side(char sideName, const Results& results)
      : name(sideName), events(results), hits(results), tracks(results), vertices(results) {}

  void start(const Side& other) {
    events.start(other.events);
    hits.start(other.hits);
    tracks.start(other.tracks);
    vertices.start(other.vertices);
  }

  double nextEvent() const {
    return std::min({events.nextEvent(), hits.nextEvent(), tracks.nextEvent(), vertices.nextEvent()});
  }

  void moveTo(double event) {
    events.moveTo(event);
    hits.moveTo(event);
    tracks.moveTo(event);
    vertices.moveTo(event);
  }

  /// Null if there is no events table, or it lacks this event.
  const EventRow* counts() const { return events.rows().empty() ? nullptr : events.rows().data(); }

  char name;
  Table<EventRow> events;
  Table<HitRow> hits;
  Table<TrackRow> tracks;
  Table<VertexRow> vertices;
};

template <class Row>
bool inBoth(const Table<Row>& a, const Table<Row>& b) {
  return a.exists() && b.exists();
}

template <class Row>
void checkPresence(const Table<Row>& a, const Table<Row>& b, Checks& checks) {
  const auto absence = [&] {
    const char* where = a.exists() ? "B" : "A";
    return fmt::format("the {} table is missing from {}", Row::kTable, a.exists() || b.exists() ? where : "A and B");
  };
  if (!inBoth(a, b) && (checks.options.allowMissing || (!a.lost() && !b.lost()))) {
    report("Not compared: {}", absence());
  } else {
    checks.tables.expect(inBoth(a, b), [&] { return absence() + " (see --allowMissing)"; });
  }
}

/// A table that was cut at the end of a line looks whole. Only the events table can tell.
void checkCompleteness(const Side& side, double event, Checks& checks) {
  if (!side.events.exists()) return;
  const EventRow stated = side.counts() != nullptr ? *side.counts() : EventRow{};
  const auto expect = [&](std::string_view what, double rows, double count) {
    checks.completeness.expect(rows == count, [&] {
      return fmt::format("event {:.0f}: {} has {:.0f} rows of {}, but its events table states {:.0f}", event, side.name,
                         rows, what, count);
    });
  };
  if (side.hits.exists()) expect("hits", side.hits.rows().size(), stated.clusters);
  if (side.vertices.exists()) expect("vertices", side.vertices.rows().size(), stated.vertices);
  if (side.tracks.exists()) {
    expect("tracks", side.tracks.rows().size(), stated.tracks);
    expect("good tracks", std::ranges::count_if(side.tracks.rows(), &TrackRow::good), stated.goodTracks);
  }
}

/// Without an events table, an event is taken to be absent if it has no row where the other side has some.
bool hasEvent(const Side& side, const Side& other) {
  if (side.events.exists()) return side.counts() != nullptr;
  const auto hasRows = [](const Side& rowsOf, const Side& tablesOf) {
    return (tablesOf.hits.exists() && !rowsOf.hits.rows().empty()) ||
           (tablesOf.tracks.exists() && !rowsOf.tracks.rows().empty()) ||
           (tablesOf.vertices.exists() && !rowsOf.vertices.rows().empty());
  };
  return hasRows(side, side) || !hasRows(other, side);
}

bool startedFromHits(const EventRow& counts) { return counts.digis == 0 && counts.clusters > 0; }

/// A job that starts from hits has no digis, and counts the modules with a hit rather than those with a digi.
void compareClusterCounts(const EventRow& a, const EventRow& b, Checks& checks) {
  const bool sameStart = startedFromHits(a) == startedFromHits(b);
  RowDifference difference;
  if (sameStart) {
    difference.requireEqual("modules", a.modules, b.modules);
    difference.requireEqual("digis", a.digis, b.digis);
  }
  difference.requireEqual("clusters", a.clusters, b.clusters);
  difference.countIn(sameStart ? checks.counts : checks.clusterCounts,
                     [&] { return fmt::format("event {:.0f}", a.event); });
}

/// Stands in for a missing table: of the larger count, at least `differing` items cannot agree.
void compareByCount(const EventRow& a, const EventRow& b, double EventRow::* count, double differing, Check& check) {
  const auto toItems = [](double items) {
    return static_cast<std::uint64_t>(std::clamp(items, 0.0, 1.0 * UINT32_MAX));
  };
  check.agree(toItems(std::max(a.*count, b.*count) - differing));
  check.disagree(toItems(differing));
  if (differing == 0) return;
  check.note([&] {
    return fmt::format("event {:.0f}: at least {:.0f} differ, of {:.0f} in A and {:.0f} in B", a.event, differing,
                       a.*count, b.*count);
  });
}

void compareCounts(const Side& sideA, const Side& sideB, Checks& checks) {
  const EventRow& a = *sideA.counts();
  const EventRow& b = *sideB.counts();
  compareClusterCounts(a, b, checks);
  if (!inBoth(sideA.tracks, sideB.tracks)) {
    const auto count = checks.options.onlyLoose ? &EventRow::goodTracks : &EventRow::tracks;
    const double differing = std::max(std::abs(a.*count - b.*count), std::abs(a.goodTracks - b.goodTracks));
    compareByCount(a, b, count, differing, checks.ntupletCounts);
  }
  if (!inBoth(sideA.vertices, sideB.vertices)) {
    compareByCount(a, b, &EventRow::vertices, std::abs(a.vertices - b.vertices), checks.vertexCounts);
  }
}

void compareEvent(const Side& a, const Side& b, double event, Checks& checks) {
  checkCompleteness(a, event, checks);
  checkCompleteness(b, event, checks);
  const bool inA = hasEvent(a, b);
  const bool inB = hasEvent(b, a);
  checks.events.expect(inA && inB, [&] { return fmt::format("event {:.0f} is not in {}", event, inA ? 'B' : 'A'); });
  if (!inA || !inB) return;

  if (inBoth(a.events, b.events)) compareCounts(a, b, checks);
  if (inBoth(a.hits, b.hits)) compareHits(a.hits.rows(), b.hits.rows(), checks);
  std::array chosen{a.tracks.rows(), b.tracks.rows()};
  for (auto& rows : chosen) {
    if (checks.options.onlyLoose) std::erase_if(rows, std::not_fn(&TrackRow::good));
  }
  Matching<TrackRow> tracks;
  if (inBoth(a.tracks, b.tracks)) tracks = compareTracks(chosen[0], chosen[1], checks);
  if (inBoth(a.vertices, b.vertices)) {
    compareAssignments(tracks, compareVertices(a.vertices.rows(), b.vertices.rows(), checks), checks);
  }
}

void compareTables(const Results& resultsA, const Results& resultsB, Checks& checks) {
  Side a('A', resultsA);
  Side b('B', resultsB);
  a.start(b);
  b.start(a);
  checkPresence(a.events, b.events, checks);
  checkPresence(a.hits, b.hits, checks);
  checkPresence(a.tracks, b.tracks, checks);
  checkPresence(a.vertices, b.vertices, checks);
  const auto nextEvent = [&] { return std::min(a.nextEvent(), b.nextEvent()); };
  while (nextEvent() != kNoMoreEvents) {
    const double event = nextEvent();
    a.moveTo(event);
    b.moveTo(event);
    compareEvent(a, b, event, checks);
  }
}

void compareHistogramFiles(const Results& a, const Results& b, Checks& checks) {
  const auto filesA = a.histogramFiles();
  const auto filesB = b.histogramFiles();
  if (filesA.empty() != filesB.empty()) report("Not compared: only {} has histograms", filesA.empty() ? 'B' : 'A');
  for (const HistogramFile& inA : filesA) {
    for (const HistogramFile& inB : filesB) compareHistograms(inA, inB, checks);
  }
}

bool comparedAnything(const Checks& checks) {
  return std::ranges::any_of(std::array{&checks.counts, &checks.clusterCounts, &checks.hitPositions, &checks.ntuplets,
                                        &checks.vertices, &checks.histograms},
                             [](const Check* check) { return check->items() != 0; });
}

}  // namespace

bool compareResults(const Results& a, const Results& b, Options options) {
  options.onlyLoose = options.onlyLoose || a.hasOnlyLoose() || b.hasOnlyLoose();
  if (options.onlyLoose) printLine("Only the loose tracks are compared");
  Checks checks(options);
  compareTables(a, b, checks);
  compareOtherTables(a, b, checks);
  if (checks.clusterCounts.items() != 0) {
    printLine("Not compared: the module and digi counts, where only one side started from hits");
  }
  compareHistogramFiles(a, b, checks);
  for (const Check& check : checks.all()) check.printDifferences();
  for (const Check& check : checks.all()) check.printSummary();

  if (!comparedAnything(checks)) {
    printLine("FAILED: A and B have no results in common to compare");
    return false;
  }
  const bool agree = std::ranges::all_of(checks.all(), &Check::passed);
  printLine(agree ? "A and B agree within the tolerances" : "FAILED: A and B differ");
  return agree;
}

}  // namespace hitstream::compare
