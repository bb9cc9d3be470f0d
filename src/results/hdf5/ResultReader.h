#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "hitstream/results/Provenance.h"
#include "hitstream/results/Tables.h"
#include "hitstream/results/hdf5/StoredEvent.h"

namespace hitstream::results {

/// Throws InputError if the file cannot be read.
bool isHdf5File(const std::filesystem::path& path);

/// Whether `path` is a file that joins a series, whatever has become of its members.
bool joinsSeries(const std::filesystem::path& path);
/// Whether it does, and `file` is at the place of a member.
bool joinsMember(const std::filesystem::path& path, const std::filesystem::path& file);

/// A result file, or a series through the file that joins it, open for reading. Here and in the cursors, damage throws
/// InputError, which names the file and place.
class ResultReader {
 public:
  /// Refuses a file of another kind or of a later format, and a series that lacks a member or has a stranger for one.
  explicit ResultReader(const std::filesystem::path& path);

  const Provenance& provenance() const { return provenance_; }
  /// Empty unless it is a series.
  const std::vector<std::filesystem::path>& members() const;

  /// In the order of comesBefore().
  std::vector<std::string> tables() const;
  bool has(std::string_view table) const;
  /// Whether its job had paths, so that it has their table, with rows of events that no other has.
  bool hasDecisions() const;

 private:
  friend class EventCursor;
  friend class TableBlocks;
  struct File;
  struct Alone {};

  /// Does not look for members.
  ResultReader(const std::filesystem::path& path, Alone tag);
  void findMembers();

  std::shared_ptr<File> file_;
  Provenance provenance_;
};

class TableBlocks;

/// One pass over the columns that a table lists, in bounded memory. It may outlive the reader.
class TableCursor {
 public:
  TableCursor(const ResultReader& reader, std::string_view table);
  TableCursor(const TableCursor&) = delete;
  TableCursor& operator=(const TableCursor&) = delete;
  ~TableCursor();

  const Layout& layout() const;
  /// The place of a column in the layout.
  std::optional<std::size_t> find(std::string_view column) const;
  std::uint64_t size() const;

  /// Moves to the next row. False after the last.
  bool next();
  /// Exact for every type.
  long double value(std::size_t column) const;

  /// The file, the table and the current row, which counts from 0.
  std::string place() const;

 private:
  std::unique_ptr<TableBlocks> table_;
  bool onRow_ = false;
};

/// One pass over all the tables, an event at a time, with the bytes that were written. It may outlive the reader.
class EventCursor {
 public:
  /// Refuses a file with anything but tables and the columns that they list, since that would be lost.
  explicit EventCursor(const ResultReader& reader);
  EventCursor(const EventCursor&) = delete;
  EventCursor& operator=(const EventCursor&) = delete;
  ~EventCursor();

  Contents contents() const;

  /// The number in the next row of the events table, or of the decisions if the job had paths.
  std::optional<std::uint64_t> next();

  /// Moves past the rows of that event.
  StoredEvent take();

 private:
  std::vector<std::unique_ptr<TableBlocks>> tables_;
  /// The one that has a row for every event.
  TableBlocks* leading_ = nullptr;
};

}  // namespace hitstream::results
