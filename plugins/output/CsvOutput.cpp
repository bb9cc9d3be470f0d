#include <atomic>
#include <deque>
#include <mutex>

#include "Modules.h"
#include "hitstream/base/Files.h"
#include "hitstream/framework/state/Divisible.h"
#include "hitstream/framework/state/Part.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/results/TableModule.h"
#include "hitstream/results/WriterThreads.h"
#include "hitstream/results/csv/CsvText.h"
#include "hitstream/results/csv/LooseMark.h"

namespace hitstream::pixel {
namespace {
namespace fs = std::filesystem;

/// The memory of texts that have been written. Freeing it would hold up the thread that writes, which is the slowest.
class SpareTexts {
 public:
  std::string take() {
    const std::scoped_lock lock(mutex_);
    if (texts_.empty()) return {};
    std::string text = std::move(texts_.back());
    texts_.pop_back();
    return text;
  }

  void giveBack(std::string text) {
    const std::scoped_lock lock(mutex_);
    if (!text.empty()) texts_.push_back(std::move(text));
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> texts_;
};

/// Writes the timed events. Workers format the rows, and each table has a thread that writes them.
class CsvOutput : public results::TableModule, public Divisible {
 public:
  CsvOutput() : TableModule({"events", "hits", "tracks", "vertices"}, Keep::ByParameter) {
    for (const std::string& table : tableNames()) usesFile({FileUse::Kind::Output, pathOf(table)});
    usesFile({FileUse::Kind::Report, results::looseMarkIn(directory_)});
  }

  void divide(bool gathers) override {
    divided_ = true;
    gathers_ = gathers;
  }

  void begin() override {
    if (gathers_) open();
    // That was a trial: a bad path fails before the first event, but a job that is killed leaves no draft behind.
    if (divided_) files_.clear();
  }

  /// At first the events in flight only double, since the size of their text is not known yet.
  bool admits(std::uint64_t ordinal) const override {
    return ordinal <= 2 * formatted_ && writers_.hasRoom(ordinal * tableNames().size());
  }

  void produce(Step& step) const {
    if (!step.event().warmUp) submit(step.event(), tablesOf(step));
  }

  void skip(Step& step, Skipped why) const {
    if (!step.event().warmUp) submit(step.event(), tablesOf(step, why));
  }

  void beginRange(const fs::path& folder) override {
    for (const std::string& table : tableNames()) {
      makeDirectory(folder / table);
      parts_.emplace_back(folder / table);
    }
  }

  void endRange(const fs::path& /*folder*/) override {
    writers_.finish();
    for (PartWriter& part : parts_) part.close();
    parts_.clear();
    formatted_ = 0;
  }

  void gather(const fs::path& folder) override {
    if (files_.empty()) open();
    for (std::size_t i = 0; i < files_.size(); ++i) {
      PartReader part(folder / tableNames()[i]);
      for (std::string rows; part.read(rows);) files_[i].write(rows);
    }
  }

  void finish(const JobEnd& /*end*/) override {
    writers_.finish();
    if (files_.empty()) open();
    for (OutputFile& file : files_) file.commit();
    results::markLoose(directory_, takesOnlyLoose());
  }

 private:
  using Writers = results::WriterThreads<std::string>;
  static constexpr unsigned kMegabyteBits = 20;

  fs::path pathOf(const std::string& table) const { return directory_ / (table + ".csv"); }

  void open() {
    const results::Contents tables = contents();
    makeDirectory(directory_);
    for (const auto& table : tables) files_.emplace_back(pathOf(table.name)).write(results::csvHeaderOf(table));
  }

  void submit(const EventId& event, const std::vector<Table>& tables) const {
    for (std::size_t i = 0; i < tableNames().size(); ++i) {
      std::string rows = i < tables.size() ? results::csvRowsOf(event.number, tables[i], spare_[i].take()) : "";
      const std::size_t bytes = rows.size();
      writers_.submit(i, event.ordinal, std::move(rows), bytes);
    }
    ++formatted_;
  }

  Writers::File writerOf(std::uint64_t table) {
    return {[this, table](std::string& rows) {
      if (divided_) {
        parts_[table].write(rows);
      } else {
        files_[table].write(rows);
      }
      spare_[table].giveBack(std::move(rows));
    }};
  }

  fs::path directory_ = parameter<std::string>("directory", ".", incidental({"where the tables go"}));
  /// An event's rows take about 2 MB at pile-up 50. Every worker needs one to format while as many wait to be written.
  std::size_t buffer_ = parameter("buffer", 128U, incidental({"how much text may wait to be written", "MB", 1}));
  bool divided_ = false;
  bool gathers_ = true;
  std::deque<OutputFile> files_;
  std::deque<PartWriter> parts_;
  mutable std::vector<SpareTexts> spare_{tableNames().size()};
  mutable std::atomic<std::uint64_t> formatted_{0};
  /// Last, so that its threads end first.
  mutable Writers writers_{buffer_ << kMegabyteBits, Writers::kEndless,
                           [this](std::uint64_t table) { return writerOf(table); }};
};

}  // namespace

void addCsvOutput(Registry& registry) {
  registry.add<CsvOutput>("CsvOutput", "writes events, hits, tracks, vertices and more as CSV tables");
}

}  // namespace hitstream::pixel
