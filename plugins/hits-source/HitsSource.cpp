#include <algorithm>
#include <limits>

#include "HitFiles.h"
#include "HitPipe.h"
#include "HitQueue.h"
#include "hitstream/base/AvailableMemory.h"
#include "hitstream/base/InputIdentity.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/framework/state/Divisible.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/Page.h"
#include "hitstream/results/hdf5/ResultReader.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {
namespace {

constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max();
/// Hits of up to this size are held unasked, which spares them a second reading. It is 30 events at pile-up 50.
constexpr std::uint64_t kAlwaysHeldBytes = std::uint64_t{16} << 20;
constexpr std::size_t kKeptForWarmUp = 16;
/// Batches are sized as for the raw data that would give as many hits.
constexpr std::uint64_t kRawBytesPerHit = 16;

/// Delivers the events of tables of hits, in place of the clusters and hits of raw data.
class HitsSource : public Source, public Divisible, public IdentifiesInput {
 public:
  HitsSource() : HitsSource(false) {}

 protected:
  explicit HitsSource(bool hasPage) : hasPage_(hasPage) {
    if (hasPage) {
      detector_.emplace(condition());
      digis_.emplace(output("digis"));
      labels_.emplace(output("hits")).port().layout = &labelLayout_;
    }
    for (const std::string& path : paths_) {
      if (path != "-") usesFile({.kind = FileUse::Kind::Aid, .path = path, .covers = results::joinsMember});
    }
  }

 public:
  void begin() override {
    const ESProduct<BeamSpot>* constant = beamSpot_.versions().constant();
    const auto beam = [this, fixed = constant != nullptr ? std::optional(constant->host())
                                                         : std::nullopt](std::uint64_t event) {
      return fixed ? *fixed : beamSpot_.versions().at(std::max<std::uint64_t>(event, 1))->host();
    };
    const Geometry* geometry = geometry_ ? &geometry_->constant() : nullptr;
    const Detector* detector = detector_ ? &detector_->constant() : nullptr;
    if (geometry != nullptr && detector != nullptr && !hasPhase1Modules(*detector)) {
      throw InputError("module '{}': the detector {} has other modules than Phase-1, so 'geometry' must be false",
                       label(), detector->name);
    }
    const std::optional<BeamSpot> origin = origin_.empty() ? std::nullopt : std::optional(BeamSpot::read(origin_));
    input_ = std::make_unique<HitInput>(paths_, HitReader::Setup{geometry, beam, tolerance_, origin},
                                        HitTable::Form{detector, asResults_}, maxHits_);
    if (!input_->pipe().empty() && !preload_) {
      pipe_ = std::make_unique<HitPipe>(*input_);
      // The outputs must know their columns before the job starts.
      if (hasPage_) meanBytes_ = kRawBytesPerHit * pipe_->lookAhead(queue_.cancelled());
      labelLayout_ = input_->labels();
      return;
    }
    files_ = std::make_unique<HitFiles>(*input_, preload_ ? limit() : std::min(limit(), kAlwaysHeldBytes));
    if (files_->holdsAll()) runFromMemory();
    std::uint64_t hits = 0;
    for (std::size_t entry = 0; entry < files_->size(); ++entry) hits += files_->hits(entry);
    meanBytes_ = kRawBytesPerHit * hits / std::max<std::size_t>(files_->size(), 1);
    labelLayout_ = input_->labels();
    input_->remark();
  }

  void measure() override {
    if (!pipe_) return;
    throw InputError("{} cannot tell its number of events, which a shard or a job in ranges needs; give files",
                     input_->pipe());
  }

  void expectChoice(const EventChoice& choice) override {
    selection_ = choice.selection();
    pass_ = choice.size().value_or(kEndless);
    if (preload_) holdChosen();
  }

  bool followsChoice() const override { return true; }
  std::optional<std::uint64_t> size() const override { return files_ ? std::optional(files_->size()) : std::nullopt; }
  std::optional<std::uint64_t> meanEventBytes() const override { return meanBytes_; }

  InputIdentity inputIdentity() const override {
    if (pipe_ && !pipe_->sawEnd()) return {};
    return {pipe_ ? pipe_->events() : files_->size(), input_->checksum()};
  }

  /// A pipe tells only when it gets there.
  std::uint64_t positionOf(std::uint64_t number) const override {
    if (pipe_) return number;
    if (const std::optional<std::size_t> entry = files_->find(number)) return *entry;
    refuseNumber(number);
  }

  /// A range that a fault has cut short must not pass for a whole one.
  void endRange(const std::filesystem::path& /*folder*/) override { endRun(); }
  void gather(const std::filesystem::path& /*folder*/) override {}

  void prepare(const Request& request) override {
    queue_.stop();
    const std::uint64_t count = request.count.value_or(pass_ - std::min(pass_, request.first));
    const std::uint64_t end = request.first + (pass_ == 0 ? 0 : std::min(count, kEndless - request.first));
    if (files_ && end != request.first && (request.warmUp || end > pass_)) holdChosen();
    if (held_) return;
    ranDry_ = false;
    const auto fetch = [this, request](std::uint64_t index, const std::atomic<bool>& cancel) {
      if (files_) {
        const EventId id = identifyInFiles(index);
        return HitQueue::Item{files_->fetch(id.entry, cancel), id};
      }
      HitQueue::Item item = request.warmUp ? warmUpOnPipe(index, cancel) : fromPipe(index, cancel);
      ranDry_ = !item.columns && request.count;
      return item;
    };
    queue_.start(request.first, end, fetch);
  }

  Supply supply() const override { return held_ ? Source::supply() : queue_.supply(); }
  EventId identify(std::uint64_t index) const override { return held_ ? identifyInFiles(index) : queue_.take(index); }

  void produce(Step& step) const {
    const HitColumns& columns = held_ ? *files_->held(step.event().entry) : queue_.columns(step.event());
    if (columns.size() > maxHits_) {
      throw EventRefused("it has {} hits, more than the {} that 'maxHits' allows", columns.size(), maxHits_);
    }
    const auto [hits, clusters] = columns.upload(step);
    step.put(clusters_, clusters);
    step.put(hits_, hits);
    if (labels_) step.put(*labels_, columns.labels());
    if (digis_) step.put(*digis_, {step.allocate<Digi>(0), step.list<WordError>(0)});
  }

  void retire(const EventId& id) const override {
    if (!held_) queue_.retire(id);
  }

  void finish(const JobEnd& end) override {
    endRun();
    if (!ranDry_ || end.interrupted) return;
    logNote("the job has only {} events, since {} can be read only once", end.events, input_->pipe());
  }

  void failed(std::span<const EventId> /*events*/) override { queue_.join(); }

 private:
  void endRun() {
    queue_.stop();
    input_->remark();
  }

  std::uint64_t limit() const { return preloadLimit(preloadLimit_, processRank().countOnMachine); }

  [[noreturn]] void refuseNumber(std::uint64_t number) const {
    throw InputError("{} has no hit of event {}, which the list of events asks for", input_->name(), number);
  }

  std::uint64_t positionAt(std::uint64_t index) const {
    return selection_.list() ? positionOf(selection_.number(index)) : selection_.place(index);
  }

  /// The host then no longer touches an event's bytes, and one copy takes the neighbours in a batch.
  void runFromMemory() {
    held_ = true;
    for (const std::span<const std::byte> piece : files_->pack()) pinned_.push_back(pin(piece));
  }

  void holdChosen() {
    if (held_ || std::exchange(triedToHold_, true)) return;
    // Events that were skipped come round when the input is repeated, but not when a shard is.
    const std::optional<EventList>& list = selection_.list();
    const std::uint64_t round = list ? list->size() : files_->size();
    std::vector<std::size_t> entries(selection_.sharded() ? std::min(round, pass_) : round);
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = positionAt(i) % files_->size();
    std::ranges::sort(entries);
    if (files_->hold(entries, limit())) runFromMemory();
    input_->remark();
    if (held_) return;
    logNote(
        "{} is too large to preload: the limit (--preloadLimit) is {} bytes. It is streamed, so the rate includes "
        "the reading",
        input_->name(), limit());
  }

  /// Each further pass counts on from the last number.
  EventId identifyInFiles(std::uint64_t index) const {
    constexpr std::uint64_t kHighest = std::numeric_limits<std::int64_t>::max();
    const std::uint64_t position = positionAt(index);
    const std::uint64_t entry = position % files_->size();
    const std::uint64_t pass = position / files_->size();
    const std::uint64_t number = files_->number(entry);
    const std::uint64_t period = files_->number(files_->size() - 1) - files_->number(0) + 1;
    if (pass > (kHighest - number) / period) {
      throw InputError("on pass {} over {}, the number of event {} would exceed {}", pass + 1, input_->name(), number,
                       kHighest);
    }
    return {number + pass * period, entry};
  }

  /// The first events serve the warm-up and then the timed run, so that none is lost.
  HitQueue::Item warmUpOnPipe(std::uint64_t index, const std::atomic<bool>& cancel) {
    if (index == kept_.size() && index < kKeptForWarmUp) {
      if (HitQueue::Item item = fromPipe(index, cancel); item.columns) kept_.push_back(std::move(item));
    }
    return kept_.empty() ? HitQueue::Item{} : kept_[index % kept_.size()];
  }

  HitQueue::Item fromPipe(std::uint64_t index, const std::atomic<bool>& cancel) {
    if (index < kept_.size()) return kept_[index];
    const std::optional<EventList>& list = selection_.list();
    const std::uint64_t place = selection_.place(index);
    if (list && place >= list->size()) return {};
    while (std::shared_ptr<const HitColumns> event = pipe_->next(cancel)) {
      const EventId id{event->number(), pipe_->events() - 1};
      if (list && id.number > (*list)[place]) refuseNumber((*list)[place]);
      if (list ? id.number == (*list)[place] : id.entry >= place) return {std::move(event), id};
    }
    if (list && pipe_->sawEnd()) refuseNumber((*list)[place]);
    if (!list && index == 0 && place != 0) logNote("no event is left after skipping {}", place);
    return {};
  }

  std::optional<Needs<Geometry>> declareGeometry() {
    const About about{"hits lie on the Phase-1 modules of the data directory, and count from its beam spot"};
    if (hasPage_ && !parameter("geometry", false, about)) return std::nullopt;
    return Needs<Geometry>(condition());
  }

  bool hasPage_;
  std::optional<Needs<Geometry>> geometry_ = declareGeometry();
  std::optional<Needs<Detector>> detector_;
  Needs<BeamSpot> beamSpot_ = condition();
  Writes<Hits> hits_ = output("hits");
  Writes<Clusters> clusters_ = output("clusters");
  /// Always empty.
  std::optional<Writes<Digis>> digis_;
  std::optional<Writes<HitLabels>> labels_;
  Layout labelLayout_;
  std::vector<std::string> paths_ = inputFiles("file", "hits.csv", {"tables of hits or result files; - for a pipe"});
  bool preload_ = parameter("preload", false, incidental({"hold the hits in memory, as a job that repeats them does"}));
  std::int64_t preloadLimit_ = parameter<std::int64_t>(
      "preloadLimit", -1,
      incidental({"more hits than this are streamed; -N for an Nth of half of the memory available", "bytes"}));
  float tolerance_ = parameter("tolerance", geometry_ ? 0.5F : 2.F,
                               {"how far from its module's sensor, or else its layer, a hit may lie", "cm", 0, 1000});
  bool asResults_ =
      !hasPage_ || parameter("asResults", false, {"positions in text are as in results: in cm, from the beam spot"});
  std::filesystem::path origin_ = inputFile("origin", "", {"the beam spot that the positions count from, if another"});
  std::uint32_t maxHits_ =
      parameter("maxHits", hasPage_ ? kMaxHits : 250'000U, {"an event with more hits is refused", "", 0, kMaxHits});

  std::unique_ptr<HitInput> input_;
  /// From begin() on there is exactly one of these two.
  std::unique_ptr<HitFiles> files_;
  std::unique_ptr<HitPipe> pipe_;
  /// After files_, whose memory it pins.
  std::vector<std::shared_ptr<void>> pinned_;
  std::optional<std::uint64_t> meanBytes_;
  EventSelection selection_;
  /// The chosen events of one pass.
  std::uint64_t pass_ = 0;
  /// Whether files_ holds all the chosen events. Otherwise they come through queue_.
  bool held_ = false;
  bool triedToHold_ = false;
  std::vector<HitQueue::Item> kept_;
  /// Whether the run asked for more events than a pipe had.
  bool ranDry_ = false;
  // Last, so that its thread stops before anything that it uses is destroyed.
  mutable HitQueue queue_;
};

struct DetectorHitsSource : HitsSource {
  DetectorHitsSource() : HitsSource(true) {}
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::HitsSource>("HitsSource", "delivers the events of tables of hits, or of result files");
  registry.add<hitstream::pixel::DetectorHitsSource>(
      "DetectorHitsSource", "delivers the hits of any detector that has a page, with their other columns");
}
