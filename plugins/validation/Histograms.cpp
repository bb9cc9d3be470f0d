#include <mutex>
#include <vector>

#include "Modules.h"
#include "hitstream/base/Coverage.h"
#include "hitstream/base/Histogram.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/results/HistogramRecord.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel {
namespace {

/// The reference's histograms, booked in the order of the file.
struct Book {
  /// Returns its place in `all`.
  std::size_t book(const char* name, unsigned bins, float low, float high) {
    all.emplace_back(name, bins, low, high);
    return all.size() - 1;
  }

  void operator+=(const Book& other) {
    events += other.events;
    for (std::size_t i = 0; i < all.size(); ++i) all[i] += other.all[i];
  }

  template <class F>
  void visit(F&& f) {
    f(events, all);
  }

  void fill(const Digis& digis, const Clusters& clusters) {
    const ClusterCounts counts = clusters.counts[0];
    all[moduleN].fill(counts.modules);
    all[digiN].fill(counts.digis);
    all[clusterN].fill(counts.clusters);
    for (const Digi& digi : digis.digis) all[digiAdc].fill(digi.charge);
    // As in the reference, these are the first modules by index, not those that have data.
    for (std::uint32_t i = 0; i < counts.modules; ++i) {
      all[clusterPerModuleN].fill(clusters.moduleStart[i + 1] - clusters.moduleStart[i]);
    }
  }

  void fill(const Hits& hits) {
    all[hitN].fill(hits.size());
    for (std::uint32_t i = 0; i < hits.size(); ++i) {
      all[hitCharge].fill(hits.charges[i]);
      all[hitGr].fill(hits.positions[i].r);
      all[hitGx].fill(hits.positions[i].x);
      all[hitGy].fill(hits.positions[i].y);
      all[hitGz].fill(hits.positions[i].z);
      all[hitLex].fill(hits.locals[i].varianceX);
      all[hitLey].fill(hits.locals[i].varianceY);
      all[hitLx].fill(hits.locals[i].x);
      all[hitLy].fill(hits.locals[i].y);
      all[hitSizeX].fill(hits.shapes[i].sizeX);
      all[hitSizeY].fill(hits.shapes[i].sizeY);
    }
  }

  void fill(const Tracks& tracks) {
    std::uint32_t loose = 0;
    for (std::uint32_t i = 0; i < tracks.size(); ++i) {
      if (tracks.quality(i) < Quality::Loose) continue;
      ++loose;
      const TrackFit fit = tracks.fit(i);
      all[trackChi2].fill(fit.chi2);
      all[trackEta].fill(fit.eta);
      all[trackHits].fill(tracks.ntuplets[i].size());
      all[trackPhi].fill(fit.phi);
      all[trackPt].fill(fit.pt());
      all[trackQuality].fill(static_cast<int>(tracks.quality(i)));
      all[trackTip].fill(fit.tip);
      all[trackTipZoom].fill(fit.tip);
      all[trackZip].fill(fit.zip);
      all[trackZipZoom].fill(fit.zip);
    }
    all[trackN].fill(loose);
  }

  void fill(const Vertices& vertices) {
    all[vertexN].fill(vertices.size());
    for (const Vertex& vertex : vertices.vertices) {
      all[vertexChi2].fill(vertex.chi2);
      all[vertexNdof].fill(vertex.ndof);
      all[vertexPt2].fill(vertex.sumPt2);
      all[vertexZ].fill(vertex.z);
    }
  }

  /// Refused and rejected ones included.
  std::int64_t events = 0;
  std::vector<Histogram> all;
  std::size_t clusterN = book("cluster_n", 200, 5000, 25000);
  std::size_t clusterPerModuleN = book("cluster_per_module_n", 110, 0, 110);
  std::size_t digiAdc = book("digi_adc", 250, 0, 50000);
  std::size_t digiN = book("digi_n", 100, 0, 100000);
  std::size_t hitCharge = book("hit_charge", 400, 0, 4e6);
  std::size_t hitGr = book("hit_gr", 200, 0, 20);
  std::size_t hitGx = book("hit_gx", 200, -20, 20);
  std::size_t hitGy = book("hit_gy", 200, -20, 20);
  std::size_t hitGz = book("hit_gz", 600, -60, 60);
  std::size_t hitLex = book("hit_lex", 100, 0, 5e-5F);
  std::size_t hitLey = book("hit_ley", 100, 0, 1e-4F);
  std::size_t hitLx = book("hit_lx", 200, -1, 1);
  std::size_t hitLy = book("hit_ly", 800, -4, 4);
  std::size_t hitN = book("hit_n", 200, 5000, 25000);
  std::size_t hitSizeX = book("hit_sizex", 800, 0, 800);
  std::size_t hitSizeY = book("hit_sizey", 800, 0, 800);
  std::size_t moduleN = book("module_n", 100, 1500, 2000);
  std::size_t trackChi2 = book("track_chi2", 100, 0, 40);
  std::size_t trackEta = book("track_eta", 100, -3, 3);
  std::size_t trackN = book("track_n", 150, 0, 15000);
  std::size_t trackHits = book("track_nhits", 3, 3, 6);
  std::size_t trackPhi = book("track_phi", 100, -3.15F, 3.15F);
  std::size_t trackPt = book("track_pt", 400, 0, 400);
  std::size_t trackQuality = book("track_quality", 6, 0, 6);
  std::size_t trackTip = book("track_tip", 100, -1, 1);
  std::size_t trackTipZoom = book("track_tip_zoom", 100, -0.05F, 0.05F);
  std::size_t trackZip = book("track_zip", 100, -15, 15);
  std::size_t trackZipZoom = book("track_zip_zoom", 100, -0.1F, 0.1F);
  std::size_t vertexChi2 = book("vertex_chi2", 100, 0, 40);
  std::size_t vertexN = book("vertex_n", 60, 0, 60);
  std::size_t vertexNdof = book("vertex_ndof", 170, 0, 170);
  std::size_t vertexPt2 = book("vertex_pt2", 100, 0, 4000);
  std::size_t vertexZ = book("vertex_z", 100, -15, 15);
};

class Histograms : public Accumulator<Book> {
 public:
  Histograms() {
    usesFile({FileUse::Kind::Report, path_});
    usesFile({FileUse::Kind::Report, results::HistogramRecord::placeFor(path_)});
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

  void produce(Step& step) const {
    cover(step);
    Book& book = sum(step);
    book.fill(*step.get(digis_), *step.get(clusters_));
    book.fill(*step.get(hits_));
    book.fill(*step.get(tracks_));
    book.fill(*step.get(vertices_));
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
    for (const Histogram& histogram : book.all) text += histogram.line();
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

  Reads<Arrived<Digis>> digis_ = input("digis");
  Reads<Arrived<Clusters>> clusters_ = input("clusters");
  Reads<Arrived<Hits>> hits_ = input("hits");
  Reads<Arrived<Tracks>> tracks_ = input("tracks");
  Reads<Arrived<Vertices>> vertices_ = input("vertices");
  std::string path_ = parameter<std::string>("file", "histograms.txt", incidental({"the file to write"}));
  JobRecord job_ = jobRecord();

  bool writes_ = true;
  results::HistogramRecord record_;
  mutable std::mutex mutex_;
  /// One for all slots, since the events of each are scattered.
  mutable Coverage covered_;
  Coverage coveredByRanges_;
};

}  // namespace

void addHistograms(Registry& registry) {
  registry.add<Histograms>("Histograms", "fills the reference's histograms, and writes them as text");
}

}  // namespace hitstream::pixel
