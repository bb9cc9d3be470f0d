#include <deque>
#include <optional>

#include "Modules.h"
#include "base/Files.h"
#include "base/Histogram.h"
#include "pixel/Clusters.h"
#include "pixel/Digis.h"
#include "pixel/Tracks.h"
#include "pixel/Vertices.h"

namespace hitstream::pixel {
namespace {

/// The reference's histograms, booked in the order of the file.
struct Book {
  Book() = default;
  Book(const Book&) = delete;
  Book& operator=(const Book&) = delete;
  ~Book() = default;

  Histogram& book(const char* name, unsigned bins, float low, float high) {
    return all.emplace_back(name, bins, low, high);
  }

  void fill(const Digis& digis, const Clusters& clusters) {
    const ClusterCounts counts = clusters.counts[0];
    moduleN.fill(counts.modules);
    digiN.fill(counts.digis);
    clusterN.fill(counts.clusters);
    for (const Digi& digi : digis.digis) digiAdc.fill(digi.charge);
    // As in the reference, these are the first modules by index, not those that have data.
    for (std::uint32_t i = 0; i < counts.modules; ++i) {
      clusterPerModuleN.fill(clusters.moduleStart[i + 1] - clusters.moduleStart[i]);
    }
  }

  void fill(const Hits& hits) {
    hitN.fill(hits.size());
    for (std::uint32_t i = 0; i < hits.size(); ++i) {
      hitCharge.fill(hits.charges[i]);
      hitGr.fill(hits.positions[i].r);
      hitGx.fill(hits.positions[i].x);
      hitGy.fill(hits.positions[i].y);
      hitGz.fill(hits.positions[i].z);
      hitLex.fill(hits.locals[i].varianceX);
      hitLey.fill(hits.locals[i].varianceY);
      hitLx.fill(hits.locals[i].x);
      hitLy.fill(hits.locals[i].y);
      hitSizeX.fill(hits.shapes[i].sizeX);
      hitSizeY.fill(hits.shapes[i].sizeY);
    }
  }

  void fill(const Tracks& tracks) {
    std::uint32_t loose = 0;
    for (std::uint32_t i = 0; i < tracks.size(); ++i) {
      if (tracks.quality(i) < Quality::Loose) continue;
      ++loose;
      const TrackFit fit = tracks.fit(i);
      trackChi2.fill(fit.chi2);
      trackEta.fill(fit.eta);
      trackHits.fill(tracks.ntuplets[i].size());
      trackPhi.fill(fit.phi);
      trackPt.fill(fit.pt());
      trackQuality.fill(static_cast<int>(tracks.quality(i)));
      trackTip.fill(fit.tip);
      trackTipZoom.fill(fit.tip);
      trackZip.fill(fit.zip);
      trackZipZoom.fill(fit.zip);
    }
    trackN.fill(loose);
  }

  void fill(const Vertices& vertices) {
    vertexN.fill(vertices.size());
    for (const Vertex& vertex : vertices.vertices) {
      vertexChi2.fill(vertex.chi2);
      vertexNdof.fill(vertex.ndof);
      vertexPt2.fill(vertex.sumPt2);
      vertexZ.fill(vertex.z);
    }
  }

  std::deque<Histogram> all;
  Histogram& clusterN = book("cluster_n", 200, 5000, 25000);
  Histogram& clusterPerModuleN = book("cluster_per_module_n", 110, 0, 110);
  Histogram& digiAdc = book("digi_adc", 250, 0, 50000);
  Histogram& digiN = book("digi_n", 100, 0, 100000);
  Histogram& hitCharge = book("hit_charge", 400, 0, 4e6);
  Histogram& hitGr = book("hit_gr", 200, 0, 20);
  Histogram& hitGx = book("hit_gx", 200, -20, 20);
  Histogram& hitGy = book("hit_gy", 200, -20, 20);
  Histogram& hitGz = book("hit_gz", 600, -60, 60);
  Histogram& hitLex = book("hit_lex", 100, 0, 5e-5F);
  Histogram& hitLey = book("hit_ley", 100, 0, 1e-4F);
  Histogram& hitLx = book("hit_lx", 200, -1, 1);
  Histogram& hitLy = book("hit_ly", 800, -4, 4);
  Histogram& hitN = book("hit_n", 200, 5000, 25000);
  Histogram& hitSizeX = book("hit_sizex", 800, 0, 800);
  Histogram& hitSizeY = book("hit_sizey", 800, 0, 800);
  Histogram& moduleN = book("module_n", 100, 1500, 2000);
  Histogram& trackChi2 = book("track_chi2", 100, 0, 40);
  Histogram& trackEta = book("track_eta", 100, -3, 3);
  Histogram& trackN = book("track_n", 150, 0, 15000);
  Histogram& trackHits = book("track_nhits", 3, 3, 6);
  Histogram& trackPhi = book("track_phi", 100, -3.15F, 3.15F);
  Histogram& trackPt = book("track_pt", 400, 0, 400);
  Histogram& trackQuality = book("track_quality", 6, 0, 6);
  Histogram& trackTip = book("track_tip", 100, -1, 1);
  Histogram& trackTipZoom = book("track_tip_zoom", 100, -0.05F, 0.05F);
  Histogram& trackZip = book("track_zip", 100, -15, 15);
  Histogram& trackZipZoom = book("track_zip_zoom", 100, -0.1F, 0.1F);
  Histogram& vertexChi2 = book("vertex_chi2", 100, 0, 40);
  Histogram& vertexN = book("vertex_n", 60, 0, 60);
  Histogram& vertexNdof = book("vertex_ndof", 170, 0, 170);
  Histogram& vertexPt2 = book("vertex_pt2", 100, 0, 4000);
  Histogram& vertexZ = book("vertex_z", 100, -15, 15);
};

class Histograms : public Module {
 public:
  void begin() override { file_.emplace(path_); }

  void produce(Step& step) const {
    Book& book = step.get(books_);
    book.fill(*step.get(digis_), *step.get(clusters_));
    book.fill(*step.get(hits_));
    book.fill(*step.get(tracks_));
    book.fill(*step.get(vertices_));
  }

  void finish(const JobEnd& /*end*/) override {
    Book total;
    books_.forEach([&](const Book& book) {
      for (std::size_t i = 0; i < total.all.size(); ++i) total.all[i] += book.all[i];
    });
    for (const Histogram& histogram : total.all) file_->write(histogram.line());
    file_->commit();
  }

 private:
  Reads<Arrived<Digis>> digis_ = input("digis");
  Reads<Arrived<Clusters>> clusters_ = input("clusters");
  Reads<Arrived<Hits>> hits_ = input("hits");
  Reads<Arrived<Tracks>> tracks_ = input("tracks");
  Reads<Arrived<Vertices>> vertices_ = input("vertices");
  std::string path_ = parameter<std::string>("file", "histograms.txt", {"the file to write"});
  PerSlot<Book> books_ = perSlot();
  std::optional<OutputFile> file_;
};

}  // namespace

void addHistograms(Registry& registry) {
  registry.add<Histograms>("Histograms", "fills the reference's histograms, and writes them as text");
}

}  // namespace hitstream::pixel
