#include <deque>
#include <memory>

#include "CsvTables.h"
#include "Modules.h"
#include "hitstream/base/Files.h"
#include "hitstream/framework/state/OrderedOutput.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::pixel {
namespace {

/// An event's rows take about 2 MB.
constexpr std::uint64_t kCsvWindow = 32;

struct CsvFiles {
  explicit CsvFiles(const std::filesystem::path& directory) {
    makeDirectory(directory);
    for (const csv::Table& table : csv::kTables) files.emplace_back(directory / table.file).write(table.header);
  }

  void append(const csv::Rows& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) files[i].write(rows[i]);
  }

  std::deque<OutputFile> files;
};

/// Writes the timed events. Workers format the rows.
class CsvOutput : public OrderedOutput<csv::Rows, CsvFiles> {
 public:
  CsvOutput() : OrderedOutput(kCsvWindow) {
    for (const csv::Table& table : csv::kTables) usesFile({FileUse::Kind::Output, directory_ / table.file});
  }

  void produce(Step& step) const {
    const EventId& event = step.event();
    if (event.warmUp) return;
    submit(event,
           csv::rowsOf(event.number, step.get(counts_), *step.get(hits_), *step.get(tracks_), *step.get(vertices_)));
  }

  void skip(Step& step, Skipped why) const {
    const EventId& event = step.event();
    if (event.warmUp) return;
    submit(event, why == Skipped::Refused ? std::optional(csv::rowsOfRefused(event.number)) : std::nullopt);
  }

  void finish(const JobEnd& /*end*/) override {
    for (OutputFile& file : filled().files) file.commit();
  }

 private:
  std::unique_ptr<CsvFiles> open() const override { return std::make_unique<CsvFiles>(directory_); }

  Reads<EventCounts> counts_ = input("counts");
  Reads<Arrived<Hits>> hits_ = input("hits");
  Reads<Arrived<Tracks>> tracks_ = input("tracks");
  Reads<Arrived<Vertices>> vertices_ = input("vertices");
  std::filesystem::path directory_ = parameter<std::string>("directory", ".", incidental({"where the four tables go"}));
};

}  // namespace

void addCsvOutput(Registry& registry) {
  registry.add<CsvOutput>("CsvOutput", "writes events, hits, tracks and vertices as CSV tables");
}

}  // namespace hitstream::pixel
