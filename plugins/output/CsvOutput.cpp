#include <deque>
#include <memory>

#include "CsvTables.h"
#include "Modules.h"
#include "base/Files.h"
#include "framework/OrderedSink.h"

namespace hitstream::pixel {
namespace {

/// Writes the timed events. Workers format the rows, and the sink's thread writes them.
class CsvOutput : public Module {
 public:
  void begin() override {
    // An event's rows take about 2 MB.
    constexpr std::uint64_t kWindow = 32;
    makeDirectory(directory_);
    for (const csv::Table& table : csv::kTables) files_.emplace_back(directory_ / table.file).write(table.header);
    sink_ = std::make_unique<OrderedSink<csv::Rows>>(kWindow, [this](const csv::Rows& rows) {
      for (std::size_t i = 0; i < rows.size(); ++i) files_[i].write(rows[i]);
    });
  }

  bool admits(std::uint64_t ordinal) const override { return sink_->admits(ordinal); }

  void produce(Step& step) const {
    const EventId& event = step.event();
    if (event.warmUp) return;
    sink_->submit(event.ordinal, csv::rowsOf(event.number, step.get(counts_), *step.get(hits_), *step.get(tracks_),
                                             *step.get(vertices_)));
  }

  void skip(Step& step, Skipped why) const {
    const EventId& event = step.event();
    if (event.warmUp) return;
    sink_->submit(event.ordinal,
                  why == Skipped::Refused ? std::optional(csv::rowsOfRefused(event.number)) : std::nullopt);
  }

  void finish(const JobEnd& /*end*/) override {
    sink_->finish();
    for (OutputFile& file : files_) file.commit();
  }

 private:
  Reads<EventCounts> counts_ = input("counts");
  Reads<Arrived<Hits>> hits_ = input("hits");
  Reads<Arrived<Tracks>> tracks_ = input("tracks");
  Reads<Arrived<Vertices>> vertices_ = input("vertices");
  std::filesystem::path directory_ = parameter<std::string>("directory", ".", {"where the four tables go"});
  std::deque<OutputFile> files_;
  std::unique_ptr<OrderedSink<csv::Rows>> sink_;
};

}  // namespace

void addCsvOutput(Registry& registry) {
  registry.add<CsvOutput>("CsvOutput", "writes events, hits, tracks and vertices as CSV tables");
}

}  // namespace hitstream::pixel
