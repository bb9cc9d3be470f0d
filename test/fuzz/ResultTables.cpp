// The CSV tables and histogram files that hitstream compare reads.

#include <algorithm>
#include <array>

#include "fuzz/Fuzz.h"
#include "hitstream/cli/tools/compare/CsvFolder.h"

namespace hitstream::test {

HITSTREAM_FUZZER(input) {
  const compare::CsvFolder folder(scratchDirectory());
  // Histograms have spaces between their fields, and tables have commas.
  if (input.find(' ') < input.find(',')) {
    scratchFile("histograms_serial.txt", input);
    for (const compare::HistogramFile& file : folder.histogramFiles()) {
      for (const auto& [name, histogram] : file.histograms) {
        require(!histogram.bins.empty() && std::ranges::min(histogram.bins) >= 0, "a histogram has counts");
      }
    }
    return;
  }
  scratchFile("vertices.csv", input);
  constexpr std::array<std::string_view, 2> kColumns{"z", "event"};
  const auto table = folder.open("vertices", kColumns);
  require(table != nullptr, "the table is found");
  std::array<double, kColumns.size()> row{};
  while (table->read(row)) require(table->place().find("vertices.csv") != std::string::npos, "a row knows its file");
}

}  // namespace hitstream::test
