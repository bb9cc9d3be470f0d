#pragma once

#include "hitstream/cli/tools/compare/Results.h"
#include "hitstream/cli/tools/compare/Rows.h"
#include "hitstream/results/hdf5/ResultReader.h"

namespace hitstream::compare {

/// The tables of an HDF5 result file.
class ResultFile : public Results {
 public:
  explicit ResultFile(const std::filesystem::path& path) : file_(path) {}

  std::vector<std::string> tables() const override { return file_.tables(); }

  std::unique_ptr<TableReader> open(const std::string& table) const override {
    return file_.has(table) ? std::make_unique<Reader>(file_, table) : nullptr;
  }

  bool hasAllColumns() const override { return true; }
  bool hasOnlyLoose() const override { return file_.provenance().trackQuality.has_value(); }
  bool leavesOut(std::string_view table) const override { return table == HitRow::kTable && !file_.has(table); }

 private:
  class Reader : public TableReader {
   public:
    Reader(const results::ResultReader& file, const std::string& table) : cursor_(file, table) {}

    std::vector<std::string> columns() const override {
      std::vector<std::string> names;
      for (const ColumnInfo& column : cursor_.layout()) names.push_back(column.name);
      return names;
    }

    std::optional<std::size_t> find(std::string_view column) const override { return cursor_.find(column); }
    bool isReal(std::size_t column) const override { return !isInteger(cursor_.layout()[column].type); }
    bool next() override { return cursor_.next(); }
    long double value(std::size_t column) override { return cursor_.value(column); }
    std::string place() const override { return cursor_.place(); }

   private:
    results::TableCursor cursor_;
  };

  results::ResultReader file_;
};

}  // namespace hitstream::compare
