#pragma once

#include <utility>

#include "hitstream/cli/tools/compare/Results.h"
#include "hitstream/io/TextTable.h"
#include "hitstream/results/csv/LooseMark.h"

namespace hitstream::compare {

/// TextTable::next() for a table that a program wrote, whose last line must have its end.
bool nextWholeRow(TextTable& table);

/// A folder of <table>.csv or <table>.csv.gz, and perhaps histograms_<program>.txt. Columns are found by name.
class CsvFolder : public Results {
 public:
  explicit CsvFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Those that start as a job's do, with "event,". The folder may hold a user's files too.
  std::vector<std::string> tables() const override;
  std::unique_ptr<TableReader> open(const std::string& table) const override;
  std::vector<HistogramFile> histogramFiles() const override;
  bool hasOnlyLoose() const override { return results::isMarkedLoose(folder_); }

  /// Throws InputError if it is there both plain and gzipped.
  std::optional<std::filesystem::path> fileOf(const std::string& table) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace hitstream::compare
