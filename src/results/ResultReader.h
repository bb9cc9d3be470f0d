#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "hitstream/results/Provenance.h"
#include "hitstream/results/Tables.h"

namespace hitstream::results {

/// Throws InputError if the file cannot be read.
bool isHdf5File(const std::filesystem::path& path);

/// A result file, open for reading. Here and in the cursors, damage throws InputError, which names the file and place.
class ResultReader {
 public:
  /// Refuses a file of another kind, or of a later format.
  explicit ResultReader(const std::filesystem::path& path);

  const Provenance& provenance() const { return provenance_; }
  bool has(std::string_view table) const;

 private:
  friend class EventCursor;
  friend class TableBlocks;
  struct File;

  std::shared_ptr<const File> file_;
  Provenance provenance_;
};

class TableBlocks;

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
  std::unique_ptr<TableBlocks> table_;
};

/// One pass over all the tables, an event at a time, with the bytes that were written. It may outlive the reader.
class EventCursor {
 public:
  /// Refuses a file with a table or column that is not among tables(), since that would be lost.
  explicit EventCursor(const ResultReader& reader);
  EventCursor(const EventCursor&) = delete;
  EventCursor& operator=(const EventCursor&) = delete;
  ~EventCursor();

  /// The number in the next row of the events table, if there is one.
  std::optional<std::uint64_t> next();

  /// Moves past the rows of that event. They last until the next call.
  const EventRows& take();

 private:
  /// Null for a table that was not kept.
  std::array<std::unique_ptr<TableBlocks>, kTableCount> tables_;
  EventRows rows_;
};

}  // namespace hitstream::results
