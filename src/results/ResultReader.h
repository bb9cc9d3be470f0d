#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "results/Provenance.h"

namespace hitstream::results {

/// A result file, open for reading. Here and in TableCursor, damage throws InputError, which names the file and place.
class ResultReader {
 public:
  /// Refuses a file of another kind, or of a later format.
  explicit ResultReader(const std::filesystem::path& path);

  const Provenance& provenance() const { return provenance_; }
  bool has(std::string_view table) const;

 private:
  friend class TableCursor;
  struct File;

  std::shared_ptr<const File> file_;
  Provenance provenance_;
};

/// One pass over some columns of a table, in bounded memory. It may outlive the reader.
class TableCursor {
 public:
  TableCursor(const ResultReader& reader, std::string_view table, std::span<const std::string_view> columns);
  TableCursor(const TableCursor&) = delete;
  TableCursor& operator=(const TableCursor&) = delete;
  ~TableCursor();

  std::uint64_t size() const;

  /// Fills `values` with the next row, in the order in which the columns were asked for. False after the last row.
  bool read(std::span<double> values);

  /// The file, the table and the row last read, which counts from 0.
  std::string place() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hitstream::results
