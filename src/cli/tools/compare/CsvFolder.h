#pragma once

#include <utility>

#include "hitstream/cli/tools/compare/Results.h"

namespace hitstream::compare {

class LineReader;

/// The current line of a histogram file: name, number of bins, low limit, high limit, contents. Throws InputError.
Histogram parseHistogram(const LineReader& line);

/// A folder of <table>.csv or <table>.csv.gz, and perhaps histograms_<program>.txt. Columns are found by name.
class CsvFolder : public Results {
 public:
  explicit CsvFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::unique_ptr<TableReader> open(std::string_view table, std::span<const std::string_view> columns) const override;
  std::vector<HistogramFile> histogramFiles() const override;

 private:
  std::filesystem::path folder_;
};

}  // namespace hitstream::compare
