#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "hitstream/base/Error.h"
#include "hitstream/base/Table.h"

namespace hitstream::job {

/// The rows of a product in all the events of a run, in their order.
struct Collected {
  /// The number of each row's event.
  std::vector<std::uint64_t> events{};
  Table table{};

  /// T is the type that the column is Stored as. Throws InputError if it is not, or if there is no such column.
  template <class T>
  std::span<const T> column(std::string_view name) const {
    static_assert(std::is_same_v<T, Stored<T>>);
    return {static_cast<const T*>(find(name, kColumnType<T>)), table.rows};
  }

  void append(std::uint64_t event, const Table& rows);

 private:
  const void* find(std::string_view name, ColumnType type) const;
};

}  // namespace hitstream::job
