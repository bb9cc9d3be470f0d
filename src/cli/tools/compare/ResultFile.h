#pragma once

#include "hitstream/cli/tools/compare/Results.h"
#include "hitstream/cli/tools/compare/Rows.h"
#include "hitstream/results/ResultReader.h"

namespace hitstream::compare {

/// The tables of an HDF5 result file.
class ResultFile : public Results {
 public:
  explicit ResultFile(const std::filesystem::path& path) : file_(path) {}

  std::unique_ptr<TableReader> open(std::string_view table, std::span<const std::string_view> columns) const override {
    return file_.has(table) ? std::make_unique<Reader>(file_, table, columns) : nullptr;
  }

  bool leavesOut(std::string_view table) const override { return table == HitRow::kTable && !file_.has(table); }

 private:
  class Reader : public TableReader {
   public:
    Reader(const results::ResultReader& file, std::string_view table, std::span<const std::string_view> columns)
        : cursor_(file, table, columns) {}

    bool read(std::span<double> values) override { return cursor_.read(values); }
    std::string place() const override { return cursor_.place(); }

   private:
    results::TableCursor cursor_;
  };

  results::ResultReader file_;
};

}  // namespace hitstream::compare
