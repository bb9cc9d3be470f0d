#include <algorithm>
#include <numeric>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/InputIdentity.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/phase1/HitsFile.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {
namespace {

/// Holds a table of hits in memory, and uploads each event's in place of the clusters and hits of raw data.
class HitsSource : public Source, public IdentifiesInput {
 public:
  void begin() override {
    const auto beam = [this](std::uint64_t event) {
      return beamSpot_.versions().at(std::max<std::uint64_t>(event, 1))->host().position;
    };
    const std::vector<std::byte> bytes = readFile(path_);
    checksum_ = checksumOf(bytes);
    file_ = HitsFile::parse(path_, bytes, {geometry_.constant(), beam, tolerance_});
    for (const std::string& column : file_.ignoredColumns) report("{}: the column '{}' is not used", path_, column);
    if (file_.renumbered) {
      report("{}: the hits are numbered anew, from 0 by module; the hits table of the results has those numbers",
             path_);
    }
  }

  std::optional<std::uint64_t> size() const override { return file_.events.size(); }
  InputIdentity inputIdentity() const override { return {entries(), checksum_}; }

  std::uint64_t positionOf(std::uint64_t number) const override {
    const auto found = std::ranges::lower_bound(file_.events, number, {}, &HitsFile::Event::number);
    if (found == file_.events.end() || found->number != number) {
      throw InputError("{} has no hit of event {}, which the list of events asks for", path_, number);
    }
    return static_cast<std::uint64_t>(found - file_.events.begin());
  }

  EventId identify(std::uint64_t position) const override {
    const auto& events = file_.events;
    // Each further pass counts on from the last number.
    const std::uint64_t period = events.back().number - events.front().number + 1;
    const std::uint64_t entry = position % events.size();
    return {events[entry].number + position / events.size() * period, entry};
  }

  void produce(Step& step) const {
    const std::vector<HitsFile::Hit>& given = file_.events[step.event().entry].hits;
    if (given.size() > maxHits_) {
      throw EventRefused("it has {} hits, more than the {} that 'maxHits' allows", given.size(), maxHits_);
    }
    const auto size = static_cast<std::uint32_t>(given.size());
    std::array<std::uint32_t, kModules + 1> moduleStart{};
    ClusterCounts counts{0, 0, size};
    for (const HitsFile::Hit& hit : given) counts.modules += moduleStart[hit.shape.module + 1]++ == 0 ? 1 : 0;
    std::partial_sum(moduleStart.begin(), moduleStart.end(), moduleStart.begin());
    step.put(clusters_, {step.list<Cluster>(0), upload(step, moduleStart), upload(step, std::array{counts})});

    std::uint32_t* counter = upload(step, std::array{size}).data();
    const auto column = [&](auto member) { return List(upload(step, given, member).data(), counter, size); };
    using Hit = HitsFile::Hit;
    step.put(hits_, {column(&Hit::position), column(&Hit::shape), column(&Hit::local), column(&Hit::charge),
                     upload(step, step.host(geometry_).layerStart, [&](unsigned first) { return moduleStart[first]; }),
                     counter});
  }

 private:
  /// What `get` takes from each of `values`, on the device.
  template <class Values, class Get = std::identity,
            class T = std::remove_cvref_t<std::invoke_result_t<Get, const typename Values::value_type&>>>
  static Span<T> upload(Step& step, const Values& values, Get get = {}) {
    const Upload<T> copy = step.upload<T>(static_cast<std::uint32_t>(values.size()));
    std::ranges::transform(values, copy.host.begin(), get);
    return copy.device;
  }

  Needs<Geometry> geometry_ = condition();
  Needs<BeamSpot> beamSpot_ = condition();
  Writes<Hits> hits_ = output("hits");
  Writes<Clusters> clusters_ = output("clusters");
  std::string path_ = inputFile("file", "hits.csv", {"the table of hits"});
  float tolerance_ = parameter("tolerance", 0.5F, {"how far from its module's sensor a hit may lie", "cm", 0, 1000});
  std::uint32_t maxHits_ = parameter("maxHits", 250'000U, {"an event with more hits is refused", "", 0, kMaxHits});

  HitsFile file_;
  std::uint32_t checksum_ = 0;
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::HitsSource>("HitsSource", "delivers the events of a CSV table of hits");
}
