#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "Modules.h"
#include "hitstream/base/Figures.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Topology.h"
#include "hitstream/tracker/Shortcuts.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {
namespace {

constexpr std::array<const char*, kLayers> kLayerNames{"hitsBPix1",    "hitsBPix2",    "hitsBPix3",    "hitsBPix4",
                                                       "hitsFPixPos1", "hitsFPixPos2", "hitsFPixPos3", "hitsFPixNeg1",
                                                       "hitsFPixNeg2", "hitsFPixNeg3"};

struct StageRows {
  struct Row {
    std::string name;
    std::uint64_t total = 0;
    std::uint64_t largest = 0;

    template <class F>
    void visit(F&& f) {
      f(name, total, largest);
    }
  };

  /// `index` is at most the number of rows.
  void add(std::size_t index, std::string_view name, std::uint64_t total, std::uint64_t largest) {
    if (index == rows.size()) rows.push_back({std::string(name)});
    rows[index].total += total;
    rows[index].largest = std::max(rows[index].largest, largest);
  }

  void operator+=(const StageRows& other) {
    std::size_t index = 0;
    for (const Row& row : other.rows) add(index++, row.name, row.total, row.largest);
  }

  template <class F>
  void visit(F&& f) {
    f(rows);
  }

  std::vector<Row> rows;
};

/// Counts what each stage gives in the timed events.
class StageCounts : public Accumulator<StageRows>, public HasFigures {
 public:
  auto acquire(Step& step) const {
    return std::tuple(step.download(step.get(clusters_).counts), step.download(step.get(hits_).layerStart),
                      step.download(search_ ? step.get(*search_) : step.zeroed<SearchCounts>(1)),
                      step.download(shortcuts_ ? step.get(*shortcuts_) : step.zeroed<Shortcuts>(1)),
                      step.download(step.get(tracks_).statuses), step.download(step.get(vertices_).vertices));
  }

  void produce(Step& step, Arrived<Span<ClusterCounts>> clusters, Arrived<Span<std::uint32_t>> layerStart,
               Arrived<Span<SearchCounts>> search, Arrived<Span<Shortcuts>> shortcuts,
               Arrived<List<TrackStatus>> tracks, Arrived<List<Vertex>> vertices) const {
    if (step.event().warmUp) return;
    StageRows& rows = sum(step);
    std::size_t next = 0;
    const auto note = [&](std::string_view name, std::uint64_t count) { rows.add(next++, name, count, count); };
    const auto noteTracks = [&](const char* name, auto which) {
      note(name, static_cast<std::uint64_t>(std::ranges::count_if(*tracks, which)));
    };
    note("events", 1);
    note("digis", (*clusters)[0].digis);
    note("modules", (*clusters)[0].modules);
    note("clusters", (*clusters)[0].clusters);
    const bool isPhase1 = step.get(clusters_).moduleStart.size() == kModules + 1;
    for (unsigned i = 0; i + 1 < layerStart->size(); ++i) {
      note(isPhase1 ? kLayerNames.at(i) : fmt::format("hitsLayer{}", i), (*layerStart)[i + 1] - (*layerStart)[i]);
    }
    if (search_) {
      note("connections", (*search)[0].connections);
      note("connectedDoublets", (*search)[0].doublets);
      note("killedDoublets", (*search)[0].killed);
    }
    if (shortcuts_) {
      note("crowdedWindows", (*shortcuts)[0].crowdedWindows);
      note("narrowedWindows", (*shortcuts)[0].narrowedWindows);
      note("droppedSeeds", (*shortcuts)[0].droppedSeeds);
      note("fullTracks", (*shortcuts)[0].fullTracks);
    }
    note("ntuplets", tracks->size());
    noteTracks("fitted", [](TrackStatus track) { return track.fitted(); });
    noteTracks("bad", [](TrackStatus track) { return track.quality() == Quality::Bad; });
    noteTracks("duplicate", [](TrackStatus track) { return track.quality() == Quality::Duplicate; });
    noteTracks("loose", [](TrackStatus track) { return track.quality() >= Quality::Loose; });
    note("vertices", vertices->size());
  }

  Figures figures() const override {
    Figures totals;
    const auto rows = total().rows;
    for (const StageRows::Row& row : rows) totals.emplace_back(row.name, figure(row.total));
    return totals;
  }

  void finish(const JobEnd& /*end*/) override {
    const auto rows = total().rows;
    if (rows.empty()) return;
    const auto events = static_cast<double>(rows.front().total);
    report("{:<24} {:>14} {:>14} {:>10}", "Counts", "total", "mean", "largest");
    for (const StageRows::Row& row : rows) {
      report("  {:<22} {:14} {:14.1f} {:10}", row.name, row.total, static_cast<double>(row.total) / events,
             row.largest);
    }
  }

 private:
  template <class Counts>
  std::optional<Reads<Span<Counts>>> ofFinder(bool wanted) {
    if (!wanted) return {};
    return Reads<Span<Counts>>(input("tracks"));
  }

  Reads<Clusters> clusters_ = input("clusters");
  Reads<Hits> hits_ = input("hits");
  Reads<Tracks> tracks_ = input("tracks");
  Reads<Vertices> vertices_ = input("vertices");
  std::optional<Reads<Span<SearchCounts>>> search_ = ofFinder<SearchCounts>(
      parameter("search", true, {"also count doublets and connections, which TrackFinder gives"}));
  std::optional<Reads<Span<Shortcuts>>> shortcuts_ =
      ofFinder<Shortcuts>(parameter("shortcuts", false, {"also count where GeneralTrackFinder has bounded its work"}));
};

}  // namespace

void addStageCounts(Registry& registry) {
  registry.add<StageCounts>("StageCounts", "reports the counts through each stage");
}

}  // namespace hitstream::pixel
