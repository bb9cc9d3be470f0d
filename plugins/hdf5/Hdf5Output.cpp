#include "Destination.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/results/TableModule.h"
#include "hitstream/results/hdf5/ResultReader.h"
#include "hitstream/results/hdf5/Series.h"

namespace hitstream::results {
namespace {

/// Writes the timed events. Workers arrange the columns and take their checksums.
class Hdf5Output : public TableModule, public Divisible {
 public:
  Hdf5Output() : TableModule({"events", "tracks", "vertices"}, Keep::ByParameter) {
    usesFile({FileUse::Kind::Output, settings_.path, settings_.overwrite, isSeries() ? isMemberPath : joinsMember});
  }

  void divide(bool gathers) override {
    if (secondsPerFile_ > 0) {
      throw InputError(
          "module '{}': a job in ranges names its files only at its end, so it takes --eventsPerFile, not "
          "--secondsPerFile",
          label());
    }
    settings_.divided = true;
    settings_.gathers = gathers;
  }

  void begin() override {
    if (settings_.path.empty()) throw InputError("module '{}': 'file' is empty", label());
    const std::filesystem::path ending = settings_.path.extension();
    if (processRank().index == 0 && (ending == ".root" || ending == ".parquet" || ending == ".csv")) {
      logWarning("{} will be an HDF5 file, whatever its name; {}", settings_.path.string(),
                 ending == ".csv" ? "--csv writes tables" : "scripts/export.py turns that into ROOT or Parquet");
    }
    settings_.memory = std::size_t{buffer_} << kMegabyteBits;
    settings_.contents = contents();
    settings_.provenance = Provenance::of(record_.job, record_.data, record_.inputs);
    if (takesOnlyLoose()) settings_.provenance.trackQuality = "loose";
    destination_ = isSeries() ? seriesOfFiles(settings_, eventsPerFile_, secondsPerFile_) : oneFile(settings_);
  }

  bool admits(std::uint64_t ordinal) const override { return destination_->admits(ordinal); }

  void produce(Step& step) const {
    const EventId& event = step.event();
    if (!event.warmUp) destination_->submit(event.ordinal, {event.number, tablesOf(step)});
  }

  void skip(Step& step, Skipped why) const {
    const EventId& event = step.event();
    if (!event.warmUp) destination_->submit(event.ordinal, {event.number, tablesOf(step, why)});
  }

  std::uint64_t grain() const override { return std::max<std::uint64_t>(eventsPerFile_, 1); }
  void locateRange(std::uint64_t first) override { destination_->locateRange(first); }
  void beginRange(const std::filesystem::path& folder) override { destination_->beginRange(folder); }
  void endRange(const std::filesystem::path& folder) override { destination_->endRange(folder); }
  void gather(const std::filesystem::path& folder) override { destination_->gather(folder); }

  void finish(const JobEnd& end) override { destination_->finish(inputIdentityOf(source()), end.interrupted); }

 private:
  static constexpr unsigned kMegabyteBits = 20;

  bool isSeries() const { return eventsPerFile_ != 0 || secondsPerFile_ > 0; }

  Destination::Settings settings_{parameter<std::string>("file", "results.h5", incidental({"the file to write"})),
                                  parameter("overwrite", false, incidental({"replace an existing file"}))};
  std::uint32_t eventsPerFile_ =
      parameter("eventsPerFile", 0U, {"write a series of files of so many events, which 'file' joins; 0 for one file"});
  double secondsPerFile_ =
      parameter("secondsPerFile", 0.0,
                incidental({"close a file of a series this long after its first event; 0 for never", "s", 0, 1e9}));
  /// Events come in order, so several files are written at once only while they wait here.
  std::uint32_t buffer_ = parameter("buffer", eventsPerFile_ == 0 ? 128U : 1024U,
                                    incidental({"how much may wait to be written; more for a series", "MB", 1}));
  JobRecord record_ = jobRecord();
  std::unique_ptr<Destination> destination_;
};

}  // namespace
}  // namespace hitstream::results

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::results::Hdf5Output>("Hdf5Output", "writes events, tracks, vertices and more as HDF5");
}
