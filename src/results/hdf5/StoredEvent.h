#pragma once

#include <cstdint>
#include <vector>

#include "hitstream/base/Table.h"
#include "hitstream/results/hdf5/Fletcher.h"

namespace hitstream::results {

/// Some rows of a table, as they will lie in a result file.
class StoredRows {
 public:
  using Bytes = std::vector<std::vector<std::byte>>;

  StoredRows() = default;
  /// The first column is the event.
  explicit StoredRows(const Bytes& columns);

  std::size_t size() const { return columns_.empty() ? 0 : columns_.front().size / sizeof(std::uint64_t); }
  std::size_t bytes() const { return bytes_.size(); }
  std::span<const std::byte> column(std::size_t index) const {
    return std::span(bytes_).subspan(columns_.at(index).begin, columns_[index].size);
  }
  const Fletcher& checksum(std::size_t index) const { return columns_.at(index).checksum; }

  template <class F>
  void visit(F&& f) {
    f(columns_, bytes_);
  }

 private:
  struct Column {
    std::size_t begin;
    std::size_t size;
    Fletcher checksum;
  };

  std::vector<Column> columns_;
  /// In one block, since another thread frees it.
  std::vector<std::byte> bytes_;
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
