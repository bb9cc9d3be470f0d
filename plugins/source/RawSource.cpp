#include <algorithm>
#include <filesystem>
#include <optional>

#include "Preloaded.h"
#include "ReadAhead.h"
#include "Replay.h"
#include "hitstream/base/AvailableMemory.h"
#include "hitstream/base/Figures.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/InputCut.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/framework/Reusable.h"
#include "hitstream/framework/state/Divisible.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/DataDirectory.h"
#include "hitstream/phase1/Framing.h"

namespace hitstream::pixel {
namespace {
namespace fs = std::filesystem;

/// By default there is a reading thread for each stream, within these bounds. One copies several GB/s from the cache.
constexpr unsigned kFewestReaders = 2;
constexpr unsigned kMostReaders = 12;
constexpr unsigned kReadersCeiling = 64;

/// Delivers raw events, from memory or from a stream. Event k is entry (k - 1) modulo the number in the input, but the
/// events of a skim have the numbers of its list.
class RawSource : public Source, public Divisible, public IdentifiesInput, public CountsErrors, public Reusable {
 public:
  RawSource() {
    usesFile({files_.empty() ? FileUse::Kind::Input : FileUse::Kind::Aid, data_ / kRawFileName});
    for (const std::string& file : paths()) {
      usesFile({FileUse::Kind::Aid, RawIndex::sidecarOf(file)});
      usesFile({FileUse::Kind::Input, SkimList::find(file).value_or("")});
    }
    if (follow_ && preload_)
      throw SettingError("follow", "an input that is followed has no end, so it cannot be preloaded");
    if (saveFailed_.empty()) return;
    usesFile({FileUse::Kind::Report, saveFailed_ / kRawFileName});
    for (const char* name : kConditionsFileNames) usesFile({FileUse::Kind::Report, saveFailed_ / name});
  }

  void begin() override {
    if (!saveFailed_.empty() && processRank().count > 1) saveFailed_ /= fmt::format("rank{}", processRank().index);
    if (!saveFailed_.empty() && fs::exists(saveFailed_ / kRawFileName)) {
      throw InputError("{} already holds a {}; failed events need a directory of their own", saveFailed_.string(),
                       kRawFileName);
    }
    skims_ = listOfSkims(paths());
    input_ =
        std::make_unique<RawInput>(paths(), readers_ != 0 ? readers_ : std::clamp(slots_, kFewestReaders, kMostReaders),
                                   [this](std::span<const std::byte> block) { return pin(block); });
    if (follow_) input_->follow();
  }

  void expectChoice(const EventChoice& choice) override {
    selection_ = skims_ ? &byPlace_.emplace(byPlace(choice.selection(), *skims_)) : &choice.selection();
    if (preload_ || (files_.empty() && !input_->pipe())) preload();
    if (!loaded_) stream_ = std::make_unique<ReadAhead>(*input_, *selection_);
    if (loaded_ && loaded_->holdsOnlyZeros()) warnOfZeros();
    checkExtent();
  }

  std::uint64_t positionOf(std::uint64_t number) const override {
    return skims_ ? skims_->positionOf(number) : Source::positionOf(number);
  }

  bool followsChoice() const override { return stream_ != nullptr; }

  std::optional<std::uint64_t> size() const override {
    const std::optional<InputExtent> known = extent();
    return known ? std::optional(known->events) : std::nullopt;
  }

  std::optional<std::uint64_t> entries() const override { return replaysData() ? std::nullopt : size(); }

  Figures errorsSoFar() const override {
    const FollowedPipe* pipe = input_->followed();
    return pipe != nullptr ? Figures{{"damagedStreams", figure(pipe->damagedStreams())}} : Figures{};
  }

  InputIdentity inputIdentity() const override {
    if (skims_) return identityOf(*skims_);
    const std::optional<InputIdentity> known = loaded_ ? loaded_->identity() : std::nullopt;
    return known ? *known : input_->identity();
  }

  void measure() override {
    if (selection_ == nullptr) return input_->measure("a shard");
    if (!stream_) return;
    stream_->stop();
    input_->measure("a job that is done in ranges");
    checkExtent();
  }

  bool repeats() const override { return !extent().value_or(InputExtent{}).cut; }

  // What finish() tells of the input, every process knows from measure().
  void endRange(const fs::path& /*folder*/) override {}
  void gather(const fs::path& /*folder*/) override {}

  void prepare(const Request& request) override {
    if (stream_) stream_->start(request);
  }

  std::optional<std::uint64_t> meanEventBytes() const override {
    return stream_ ? stream_->meanEventBytes() : loaded_->meanEventBytes();
  }

  Supply supply() const override { return stream_ ? stream_->supply() : Source::supply(); }

  EventId identify(std::uint64_t position) const override {
    const EventId counted = stream_ ? stream_->take(position) : EventId{position + 1, position % loaded_->entries()};
    if (!skims_) return counted;
    if (counted.entry >= skims_->rows().size()) skims_->refuseFurtherEvent();
    return {skims_->numberAt(counted.number - 1), replaysData() ? skims_->numberAt(counted.entry) - 1 : counted.entry};
  }

  void prefetch(std::span<const EventId> batch) const override {
    std::vector<std::span<const std::byte>> events;
    events.reserve(batch.size());
    for (const EventId& id : batch) events.push_back(event(id).bytes());
    prefetchFraming(events);
  }

  void produce(Step& step) const {
    const RawEvent& raw = step.put(raw_, event(step.event()));
    if (skims_) skims_->check(placeOf(step.event()), raw);
  }

  void retire(const EventId& id) const override {
    if (stream_) stream_->retire(id);
  }

  void finish(const JobEnd& end) override {
    if (!stream_) return;
    stream_->stop();
    if (const FollowedPipe* pipe = input_->followed(); pipe != nullptr && pipe->damagedStreams() != 0) {
      report("Damage ended {} of the streams from {}", pipe->damagedStreams(), input_->name());
    }
    if (stream_->sawOnlyZeros()) warnOfZeros();
    checkExtent();
    const std::string& fault = input_->fault();
    if (fault.empty()) {
      if (!stream_->ranDry() || end.interrupted) return;
      logNote("the job has only {} events, since {} can be read only once", end.events,
              input_->pipe().value_or(input_->name()));
      return;
    }
    if (const std::optional<std::uint64_t> first = input_->firstSuspect()) {
      throw InputError(
          "{}\nThe events from {} on lie in the damaged zstd frame and may be wrong, so no result is kept.", fault,
          *first + 1);
    }
    const std::uint64_t whole = size().value_or(0);
    if (whole == 0) throw InputError(fault);
    if (!end.interrupted && (stream_->ranDry() || (selection_->endsJob() && selection_->goesBeyond(whole)))) {
      throw InputCut("{}\nThe input has {} whole events before that. Any files that the job writes hold those.", fault,
                     whole);
    }
    logWarning("beyond the events of this job, {}", fault);
  }

  bool canRunAgain() const override { return !stream_; }

  void failed(std::span<const EventId> events) override {
    if (saveFailed_.empty() || events.empty()) return;
    makeDirectory(saveFailed_);
    for (const char* name : kConditionsFileNames) {
      if (!fs::exists(data_ / name)) continue;
      OutputFile copy(saveFailed_ / name);
      copy.write(readFile(data_ / name));
      copy.commit();
    }
    OutputFile raw(saveFailed_ / kRawFileName);
    std::string numbers;
    for (const EventId& id : events) {
      raw.write(event(id).bytes());
      numbers += fmt::format("{}{}", numbers.empty() ? "" : ",", id.number);
    }
    raw.commit();
    report("The events in flight ({}) are saved, in that order, as the data directory {}", numbers,
           saveFailed_.string());
    report("Only the five conditions files of {} are saved with them: no module's own data, and no later beam spot",
           data_.string());
  }

 private:
  std::vector<std::string> paths() const {
    return files_.empty() ? std::vector<std::string>{data_ / kRawFileName} : files_;
  }

  void preload() {
    const std::uint64_t limit = preloadLimit(preloadLimit_, processRank().countOnMachine);
    loaded_ = Preloaded::load(*input_, *selection_, limit);
    if (loaded_) pinned_ = pin(loaded_->fileBytes());
    if (loaded_) return;
    const std::string cause = fmt::format("{} is too large to preload: the limit (--preloadLimit) is {} bytes{}",
                                          input_->name(), limit, preloadLimit_ < 0 ? ", by the memory available" : "");
    if (input_->pipe()) throw InputError("{}; without --preload it is streamed", cause);
    logNote("{}. It is streamed, so the rate includes the reading", cause);
  }

  std::optional<InputExtent> extent() const { return loaded_ ? InputExtent{loaded_->entries()} : input_->extent(); }
  const RawEvent& event(const EventId& id) const { return stream_ ? stream_->event(id) : loaded_->event(placeOf(id)); }

  /// Whether the input is a skim of the data directory's events. An entry is then the event's place among those, by
  /// which its expected counts are found.
  bool replaysData() const { return skims_ && !files_.empty(); }
  /// Among the events that are read.
  std::uint64_t placeOf(const EventId& id) const { return replaysData() ? skims_->positionOf(id.entry + 1) : id.entry; }

  void warnOfZeros() const { logWarning("no event in {} has any fragment; is it filled with zeros?", input_->name()); }

  /// Once the size of the input is known: holds a skim against it, and tells if the list of events goes beyond it.
  void checkExtent() {
    const std::optional<InputExtent> known = extent();
    if (!known || known->cut || known->events == 0 || std::exchange(noted_, true)) return;
    if (skims_) skims_->checkLength(known->events);
    const std::optional<EventList>& list = selection_->list();
    const std::uint64_t last = list ? (*list)[list->size() - 1] : 0;
    if (last <= known->events || (stream_ && input_->pipe())) return;
    logNote("{} holds {} events, so higher numbers wrap around: event {} is its event {}", input_->name(),
            known->events, last, (last - 1) % known->events + 1);
  }

  Writes<RawEvent> raw_ = output("raw");
  fs::path data_ = parameter<std::string>("data", "", {"the data directory"});
  std::vector<std::string> files_ = inputFiles("input", "", incidental({"files or pipes to read in place of raw.bin"}));
  bool preload_ = parameter("preload", false, incidental({"hold 'input' in memory, like raw.bin"}));
  bool follow_ = parameter("follow", false, incidental({"go on reading a FIFO when its writer leaves"}));
  std::int64_t preloadLimit_ = parameter<std::int64_t>(
      "preloadLimit", -1,
      incidental({"a larger input is streamed; -N for an Nth of half of the memory available", "bytes"}));
  unsigned readers_ =
      parameter("readers", 0U,
                incidental({"the threads that read or decompress the input; 0 to follow the number of streams", "", 0,
                            kReadersCeiling}));
  fs::path saveFailed_ =
      parameter<std::string>("saveFailed", "", incidental({"where to save the events in flight at a failure"}));
  unsigned slots_ = perSlot().slots;

  std::optional<SkimList> skims_;
  std::optional<EventSelection> byPlace_;
  const EventSelection* selection_ = nullptr;
  std::unique_ptr<RawInput> input_;
  /// From begin() on there is exactly one of these two.
  std::unique_ptr<Preloaded> loaded_;
  std::unique_ptr<ReadAhead> stream_;
  std::shared_ptr<void> pinned_;
  bool noted_ = false;
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::RawSource>("RawSource", "delivers the raw events of files or a pipe");
}
