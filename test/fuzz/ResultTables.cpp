// The CSV tables and histogram files that hitstream compare reads.

#include <algorithm>

#include "fuzz/Fuzz.h"
#include "hitstream/cli/tools/compare/CsvFolder.h"

namespace hitstream::test {

HITSTREAM_FUZZER(input) {
  const compare::CsvFolder folder(scratchDirectory());
  // Histograms have spaces between their fields, and tables have commas.
  if (input.find(' ') < input.find(',')) {
    scratchFile("histograms_serial.txt", input);
    for (const compare::HistogramFile& file : folder.histogramFiles()) {
      for (const compare::Histogram& histogram : file.histograms) {
        require(!histogram.bins.empty() && std::ranges::min(histogram.bins) >= 0, "a histogram has counts");
      }
    }
    return;
  }
  scratchFile("vertices.csv", input);
  require(folder.tables().size() <= 1, "only the table is listed");
  const auto table = folder.open("vertices");
  require(table != nullptr, "the table is found");
  const auto z = table->find("z");
  while (table->next()) {
    if (z) table->value(*z);
    require(table->place().find("vertices.csv") != std::string::npos, "a row knows its file");
  }
}

}  // namespace hitstream::test
