#include <algorithm>
#include <memory>
#include <optional>
#include <sstream>

#include "hitstream/base/Coverage.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/framework/state/OrderedOutput.h"
#include "hitstream/results/ResultWriter.h"

namespace hitstream::pixel {
namespace {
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

/// An event's rows take about 0.6 MB, or 4.5 MB if everything is kept.
constexpr std::uint64_t kWindow = 64;

struct NumberedRows {
  std::uint64_t number = 0;
  /// None for an event that was rejected.
  results::EventRows rows{};

  template <class F>
  void visit(F&& f) {
    f(number, rows);
  }
};

struct ResultFile {
  ResultFile(const std::string& path, bool overwrite, const ResultWriter::Contents& contents)
      : writer(path, overwrite, contents) {}

  void append(const NumberedRows& event) {
    covered.add(event.number);
    writer.append(event.rows);
  }

  ResultWriter writer;
  Coverage covered;
};

/// Writes the timed events. Workers arrange the columns.
class Hdf5Output : public OrderedOutput<NumberedRows, ResultFile> {
 public:
  Hdf5Output() : OrderedOutput(kWindow) { usesFile({FileUse::Kind::Output, path_, overwrite_}); }

  void begin() override {
    if (path_.empty()) throw InputError("module '{}': 'file' is empty", label());
    provenance_ = results::Provenance::of(record_.job, record_.data, record_.inputs);
    OrderedOutput::begin();
  }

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
    submit(step.event(), NumberedRows{event.number, results::rowsOf(event)});
  }

  void skip(Step& step, Skipped why) const {
    const EventId& event = step.event();
    if (event.warmUp) return;
    NumberedRows item{event.number};
    if (why == Skipped::Refused) item.rows = results::rowsOf({event.number, EventStatusCode::Refused});
    submit(event, std::move(item));
  }

  void finish(const JobEnd& end) override {
    ResultFile& file = filled();
    provenance_.complete(inputIdentityOf(source()), file.covered, end.interrupted);
    file.writer.commit(provenance_);
  }

 private:
  std::unique_ptr<ResultFile> open() const override {
    return std::make_unique<ResultFile>(path_, overwrite_, contents_);
  }

  bool keeps(std::string_view table) const { return contents_.at(tableIndex(table)); }

  template <class T>
  std::optional<Reads<T>> inputIf(bool needed, const char* name) {
    return needed ? std::optional<Reads<T>>(input(name)) : std::nullopt;
  }

  std::string path_ = parameter<std::string>("file", "results.h5", incidental({"the file to write"}));
  ResultWriter::Contents contents_ =
      contentsOf(parameter<std::string>("keep", "", {"further tables: any of hits,clusters,digis,errors"}));
  bool overwrite_ = parameter("overwrite", false, incidental({"replace an existing file"}));
  JobRecord record_ = jobRecord();
  bool keepsDigis_ = keeps("digis");

  Reads<EventCounts> counts_ = input("counts");
  Reads<Arrived<Tracks>> tracks_ = input("tracks");
  Reads<Arrived<Vertices>> vertices_ = input("vertices");
  std::optional<Reads<Arrived<Hits>>> hits_ = inputIf<Arrived<Hits>>(keeps("hits"), "hits");
  std::optional<Reads<Arrived<Clusters>>> clusters_ = inputIf<Arrived<Clusters>>(keeps("clusters"), "clusters");
  std::optional<Reads<Arrived<Digis>>> digis_ = inputIf<Arrived<Digis>>(keepsDigis_ || keeps("errors"), "digis");
  std::optional<Reads<FragmentErrors>> fragmentErrors_ = inputIf<FragmentErrors>(keeps("errors"), "fragmentErrors");

  results::Provenance provenance_;
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::Hdf5Output>("Hdf5Output", "writes events, tracks, vertices and more as HDF5");
}
