#include <algorithm>
#include <memory>
#include <optional>
#include <sstream>

#include "base/Version.h"
#include "framework/OrderedSink.h"
#include "framework/Plugin.h"
#include "results/ResultWriter.h"

namespace hitstream::pixel {
namespace {
namespace fs = std::filesystem;
using results::ResultWriter;

/// The place of a table among results::tables(), or their number.
std::size_t tableIndex(std::string_view name) {
  const auto& tables = results::tables();
  return static_cast<std::size_t>(std::ranges::find(tables, name, &results::TableInfo::name) - tables.begin());
}

ResultWriter::Contents contentsOf(const std::string& keep) {
  ResultWriter::Contents contents{};
  std::ranges::transform(results::tables(), contents.begin(), [](const auto& table) { return !table.optional; });
  std::istringstream list(keep);
  for (std::string name; std::getline(list >> std::ws, name, ',');) {
    name.erase(name.find_last_not_of(' ') + 1);
    const std::size_t index = tableIndex(name);
    if (index == contents.size()) {
      throw SettingError("keep", fmt::format("'keep' takes hits, clusters, digis or errors, not '{}'", name));
    }
    contents[index] = true;
  }
  return contents;
}

std::vector<fs::path> pathsOf(const std::string& text) {
  std::vector<fs::path> paths;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) paths.emplace_back(line);
  return paths;
}

/// Writes the timed events. Workers arrange the columns, and the sink's thread writes them.
class Hdf5Output : public Module {
 public:
  void begin() override {
    // An event's rows take about 0.6 MB, or 4.5 MB if everything is kept.
    constexpr std::uint64_t kWindow = 64;
    if (file_.empty()) throw InputError("module '{}': 'file' is empty", label());
    provenance_ = {version(), job_};
    if (!data_.empty()) {
      provenance_.data = fs::weakly_canonical(fs::absolute(data_));
      provenance_.conditions = results::conditionsChecksums(data_, pathsOf(conditions_));
    }
    writer_.emplace(file_, overwrite_, contents_);
    sink_ = std::make_unique<OrderedSink<results::EventRows>>(
        kWindow, [this](const results::EventRows& rows) { writer_->append(rows); });
  }

  bool admits(std::uint64_t ordinal) const override { return sink_->admits(ordinal); }

  void produce(Step& step) const {
    if (step.event().warmUp) return;
    results::EventProducts event{.number = step.event().number, .counts = step.get(counts_)};
    event.tracks = &*step.get(tracks_);
    event.vertices = &*step.get(vertices_);
    if (hits_) event.hits = &*step.get(*hits_);
    if (clusters_) {
      event.clusters = &*step.get(*clusters_);
      if (event.clusters->clusters.size() != event.counts.clusters) {
        throw InputError("clusters cannot be kept: a job that starts from hits has none");
      }
    }
    if (keepsDigis_) event.digis = &step.get(*digis_)->digis;
    if (fragmentErrors_) {
      event.wordErrors = &step.get(*digis_)->errors;
      event.fragmentErrors = &step.get(*fragmentErrors_);
    }
    sink_->submit(step.event().ordinal, results::rowsOf(event));
  }

  void skip(Step& step, Skipped why) const {
    const EventId& event = step.event();
    if (event.warmUp) return;
    std::optional<results::EventRows> rows;
    if (why == Skipped::Refused) rows = results::rowsOf({event.number, EventStatusCode::Refused});
    sink_->submit(event.ordinal, std::move(rows));
  }

  void finish(const JobEnd& end) override {
    sink_->finish();
    if (const auto entries = source().entries()) provenance_.inputEvents = static_cast<std::int64_t>(*entries);
    provenance_.interrupted = end.interrupted ? 1 : 0;
    writer_->commit(provenance_);
  }

 private:
  bool keeps(std::string_view table) const { return contents_.at(tableIndex(table)); }

  template <class T>
  std::optional<Reads<T>> inputIf(bool needed, const char* name) {
    return needed ? std::optional<Reads<T>>(input(name)) : std::nullopt;
  }

  std::string file_ = parameter<std::string>("file", "results.h5", {"the file to write"});
  ResultWriter::Contents contents_ =
      contentsOf(parameter<std::string>("keep", "", {"further tables: any of hits,clusters,digis,errors"}));
  bool overwrite_ = parameter("overwrite", false, {"replace an existing file"});
  std::string data_ = parameter<std::string>("data", "", {"the data directory, whose path and checksums are recorded"});
  std::string job_ = parameter<std::string>("job", "", {"the text of the job, to be recorded"});
  std::string conditions_ =
      parameter<std::string>("conditions", "", {"the conditions files that the job reads, one a line"});
  bool keepsDigis_ = keeps("digis");

  Reads<EventCounts> counts_ = input("counts");
  Reads<Arrived<Tracks>> tracks_ = input("tracks");
  Reads<Arrived<Vertices>> vertices_ = input("vertices");
  std::optional<Reads<Arrived<Hits>>> hits_ = inputIf<Arrived<Hits>>(keeps("hits"), "hits");
  std::optional<Reads<Arrived<Clusters>>> clusters_ = inputIf<Arrived<Clusters>>(keeps("clusters"), "clusters");
  std::optional<Reads<Arrived<Digis>>> digis_ = inputIf<Arrived<Digis>>(keepsDigis_ || keeps("errors"), "digis");
  std::optional<Reads<FragmentErrors>> fragmentErrors_ = inputIf<FragmentErrors>(keeps("errors"), "fragmentErrors");

  results::Provenance provenance_;
  std::optional<ResultWriter> writer_;
  /// After the writer, so that its thread ends first.
  std::unique_ptr<OrderedSink<results::EventRows>> sink_;
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::Hdf5Output>("Hdf5Output", "writes events, tracks, vertices and more as HDF5");
}
