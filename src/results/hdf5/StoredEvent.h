#pragma once

#include <cstdint>
#include <vector>

#include "hitstream/base/Table.h"
#include "hitstream/results/hdf5/Fletcher.h"

namespace hitstream::results {

/// Some rows of a table, as they will lie in a result file.
struct StoredRows {
  using Bytes = std::vector<std::vector<std::byte>>;

  StoredRows() = default;
  /// The first column is the event.
  explicit StoredRows(Bytes bytes);

  std::size_t size() const { return columns.empty() ? 0 : columns.front().size() / sizeof(std::uint64_t); }
  void append(const StoredRows& later);

  template <class F>
  void visit(F&& f) {
    f(columns, checksums);
  }

  Bytes columns;
  std::vector<Fletcher> checksums;
};

/// An event's part of each table. Any thread can make it, which leaves the file's own thread nothing to do but write.
struct StoredEvent {
  StoredEvent() = default;
  StoredEvent(std::uint64_t event, std::vector<Table> products);

  std::size_t bytes() const;

  template <class F>
  void visit(F&& f) {
    f(number, tables);
  }

  std::uint64_t number = 0;
  /// Those at the end may be left out, if they have no rows.
  std::vector<StoredRows> tables;
};

}  // namespace hitstream::results
