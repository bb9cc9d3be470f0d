#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "FillHistograms.h"
#include "Modules.h"
#include "hitstream/base/Coverage.h"
#include "hitstream/base/Histogram.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/kernel/Team.h"
#include "hitstream/results/HistogramRecord.h"

namespace hitstream::pixel {
namespace {

/// The reference's histograms, in the order of the file.
struct Booking {
  Axis book(const char* name, unsigned bins, float low, float high) {
    const Axis axis{std::exchange(counters, counters + bins + Axis::kBeyondBins), bins, low, high};
    if (counters > FillHistograms::kMostCounters) throw Error("the kernel has no room for the histogram {}", name);
    all.emplace_back(name, axis);
    return axis;
  }

  std::uint32_t counters = 0;
  std::vector<std::pair<const char*, Axis>> all;
  Axes axes{
      .clusterN = book("cluster_n", 200, 5000, 25000),
      .clusterPerModuleN = book("cluster_per_module_n", 110, 0, 110),
      .digiAdc = book("digi_adc", 250, 0, 50000),
      .digiN = book("digi_n", 100, 0, 100000),
      .hitCharge = book("hit_charge", 400, 0, 4e6),
      .hitGr = book("hit_gr", 200, 0, 20),
      .hitGx = book("hit_gx", 200, -20, 20),
      .hitGy = book("hit_gy", 200, -20, 20),
      .hitGz = book("hit_gz", 600, -60, 60),
      .hitLex = book("hit_lex", 100, 0, 5e-5F),
      .hitLey = book("hit_ley", 100, 0, 1e-4F),
      .hitLx = book("hit_lx", 200, -1, 1),
      .hitLy = book("hit_ly", 800, -4, 4),
      .hitN = book("hit_n", 200, 5000, 25000),
      .hitSizeX = book("hit_sizex", 800, 0, 800),
      .hitSizeY = book("hit_sizey", 800, 0, 800),
      .moduleN = book("module_n", 100, 1500, 2000),
      .trackChi2 = book("track_chi2", 100, 0, 40),
      .trackEta = book("track_eta", 100, -3, 3),
      .trackN = book("track_n", 150, 0, 15000),
      .trackHits = book("track_nhits", 3, 3, 6),
      .trackPhi = book("track_phi", 100, -3.15F, 3.15F),
      .trackPt = book("track_pt", 400, 0, 400),
      .trackQuality = book("track_quality", 6, 0, 6),
      .trackTip = book("track_tip", 100, -1, 1),
      .trackTipZoom = book("track_tip_zoom", 100, -0.05F, 0.05F),
      .trackZip = book("track_zip", 100, -15, 15),
      .trackZipZoom = book("track_zip_zoom", 100, -0.1F, 0.1F),
      .vertexChi2 = book("vertex_chi2", 100, 0, 40),
      .vertexN = book("vertex_n", 60, 0, 60),
      .vertexNdof = book("vertex_ndof", 170, 0, 170),
      .vertexPt2 = book("vertex_pt2", 100, 0, 4000),
      .vertexZ = book("vertex_z", 100, -15, 15),
  };
};

struct Book {
  void operator+=(const Book& other) {
    events += other.events;
    std::ranges::transform(counters, other.counters, counters.begin(), std::plus{});
  }

  /// Refused and rejected ones included.
  std::int64_t events = 0;
  std::array<std::uint64_t, FillHistograms::kMostCounters> counters{};
};

class Histograms : public Accumulator<Book> {
 public:
  Histograms() {
    usesFile({FileUse::Kind::Report, path_});
    usesFile({FileUse::Kind::Report, results::HistogramRecord::placeFor(path_)});
    for (Port* port : {&digis_.port(), &clusters_.port(), &hits_.port(), &tracks_.port(), &vertices_.port()}) {
      port->followsHelpers = true;
    }
  }

  void divide(bool gathers) override {
    Accumulator::divide(gathers);
    writes_ = gathers;
  }

  void begin() override {
    if (!writes_) return;
    // A trial, so that a bad path fails before the first event.
    const OutputFile trial(path_);
    record_.made = results::Provenance::of(job_.job, job_.data, job_.inputs);
  }

  Pending<Span<std::uint32_t>> acquire(Step& step) const {
    const Span<std::uint32_t> counters = step.allocate<std::uint32_t>(booking_.counters);
    step.launch(Blocks{1}, FillHistograms{booking_.axes, step.get(digis_), step.get(clusters_), step.get(hits_),
                                          step.get(tracks_), step.get(vertices_), counters});
    return step.download(counters);
  }

  void produce(Step& step, Arrived<Span<std::uint32_t>> counters) const {
    for (const auto& [name, axis] : booking_.all) {
      if ((*counters)[axis.first + axis.bins + 2] != 0) throw Error("the histogram {} was given NaN", name);
    }
    cover(step);
    auto& sums = sum(step).counters;
    std::transform(counters->begin(), counters->end(), sums.begin(), sums.begin(), std::plus{});
  }

  void skip(Step& step, Skipped /*why*/) const { cover(step); }

  void beginRange(const std::filesystem::path& folder) override {
    Accumulator::beginRange(folder);
    covered_ = {};
  }

  void endRange(const std::filesystem::path& folder) override { savePart(folder, sumOfSlots(), covered_); }

  void gather(const std::filesystem::path& folder) override {
    Book book;
    Coverage covered;
    loadPart(folder, book, covered);
    addGathered(book);
    coveredByRanges_ += covered;
  }

  void finish(const JobEnd& end) override {
    const Book book = total();
    std::string text;
    for (const auto& [name, axis] : booking_.all) {
      Histogram histogram(name, axis.bins, axis.low, axis.high);
      const std::uint64_t* counted = &book.counters.at(axis.first);
      histogram.visit([&](auto& counts) { std::copy_n(counted, counts.size(), counts.begin()); });
      text += histogram.line();
    }
    record_.made.complete(inputIdentityOf(source()), divided() ? coveredByRanges_ : covered_, end.interrupted);
    record_.countedEvents = book.events;
    record_.writeWith(path_, text);
  }

 private:
  void cover(Step& step) const {
    ++sum(step).events;
    const std::scoped_lock lock(mutex_);
    covered_.add(step.event().number);
  }

  Reads<Digis> digis_ = input("digis");
  Reads<Clusters> clusters_ = input("clusters");
  Reads<Hits> hits_ = input("hits");
  Reads<Tracks> tracks_ = input("tracks");
  Reads<Vertices> vertices_ = input("vertices");
  std::string path_ = parameter<std::string>("file", "histograms.txt", incidental({"the file to write"}));
  JobRecord job_ = jobRecord();

  Booking booking_;
  bool writes_ = true;
  results::HistogramRecord record_;
  mutable std::mutex mutex_;
  /// One for all slots, since the events of each are scattered.
  mutable Coverage covered_;
  Coverage coveredByRanges_;
};

}  // namespace

void FillHistograms::onHost(const KernelContext& /*context*/) const { run(HostTeam{}, result.data()); }

void addHistograms(Registry& registry) {
  registry.add<Histograms>("Histograms", "fills the reference's histograms, and writes them as text");
}

}  // namespace hitstream::pixel
