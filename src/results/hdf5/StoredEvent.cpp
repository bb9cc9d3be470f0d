#include "hitstream/results/hdf5/StoredEvent.h"

#include <cstring>

namespace hitstream::results {

StoredRows::StoredRows(Bytes bytes) : columns(std::move(bytes)) {
  checksums.reserve(columns.size());
  for (const auto& column : columns) checksums.emplace_back(column);
}

void StoredRows::append(const StoredRows& later) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].insert(columns[i].end(), later.columns.at(i).begin(), later.columns.at(i).end());
    checksums[i].append(later.checksums.at(i), later.columns[i].size());
  }
}

StoredEvent::StoredEvent(std::uint64_t event, std::vector<Table> products) : number(event) {
  tables.reserve(products.size());
  for (Table& table : products) {
    std::byte* out = table.columns.emplace(table.columns.begin(), table.rows * sizeof(event))->data();
    for (std::size_t row = 0, rows = table.rows; row < rows; ++row) {
      std::memcpy(out + row * sizeof(event), &event, sizeof(event));
    }
    tables.emplace_back(std::move(table.columns));
  }
}

std::size_t StoredEvent::bytes() const {
  std::size_t sum = 0;
  for (const StoredRows& rows : tables) {
    for (const auto& column : rows.columns) sum += column.size();
  }
  return sum;
}

}  // namespace hitstream::results
