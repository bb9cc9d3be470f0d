#pragma once

// What the comparison needs from a set of results, however they are stored.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/cli/tools/compare/HistogramFile.h"

namespace hitstream::compare {

/// One pass over a table. Damage to the table throws InputError.
class TableReader {
 public:
  virtual ~TableReader() = default;

  virtual std::vector<std::string> columns() const = 0;
  /// What value() takes, if there is such a column.
  virtual std::optional<std::size_t> find(std::string_view column) const = 0;
  /// False for integers, and if the table does not say.
  virtual bool isReal(std::size_t /*column*/) const { return false; }

  /// Moves to the next row. False after the last.
  virtual bool next() = 0;
  /// Exact for every 64-bit integer.
  virtual long double value(std::size_t column) = 0;

  /// The file and place of the current row, for messages.
  virtual std::string place() const = 0;
};

class Results {
 public:
  virtual ~Results() = default;

  virtual std::vector<std::string> tables() const = 0;
  /// Null if there is no such table.
  virtual std::unique_ptr<TableReader> open(const std::string& table) const = 0;

  /// Whether its tables have every column of their products, as CSV tables do not.
  virtual bool hasAllColumns() const { return false; }
  /// Whether it says that it has only the loose tracks.
  virtual bool hasOnlyLoose() const { return false; }
  /// Whether the lack of a table is a choice of the job, rather than a loss.
  virtual bool leavesOut(std::string_view /*table*/) const { return false; }

  virtual std::vector<HistogramFile> histogramFiles() const { return {}; }
};

/// The results at `path`, which is a folder of CSV tables or an HDF5 file. Throws InputError.
std::unique_ptr<Results> openResults(const std::filesystem::path& path);

}  // namespace hitstream::compare
