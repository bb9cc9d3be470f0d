#include "hitstream/results/hdf5/StoredEvent.h"

#include <cstring>
#include <utility>

namespace hitstream::results {

StoredRows::StoredRows(const Bytes& columns) {
  std::size_t size = 0;
  columns_.reserve(columns.size());
  for (const auto& column : columns) {
    columns_.push_back({std::exchange(size, size + column.size()), column.size(), Fletcher(column)});
  }
  bytes_.reserve(size);
  for (const auto& column : columns) bytes_.insert(bytes_.end(), column.begin(), column.end());
}

StoredEvent::StoredEvent(std::uint64_t event, std::vector<Table> products) : number(event) {
  tables.reserve(products.size());
  for (Table& table : products) {
    if (table.rows == 0) {
      tables.emplace_back();
      continue;
    }
    std::byte* out = table.columns.emplace(table.columns.begin(), table.rows * sizeof(event))->data();
    for (std::size_t row = 0, rows = table.rows; row < rows; ++row) {
      std::memcpy(out + row * sizeof(event), &event, sizeof(event));
    }
    tables.emplace_back(table.columns);
  }
}

std::size_t StoredEvent::bytes() const {
  std::size_t sum = 0;
  for (const StoredRows& rows : tables) sum += rows.bytes();
  return sum;
}

}  // namespace hitstream::results
