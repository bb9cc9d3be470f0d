#include "out/Joined.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace hitstream::python {

// NOLINTBEGIN(*-no-malloc)
void Joiner::Growing::Free::operator()(std::byte* memory) const { std::free(memory); }

void Joiner::Growing::reserve(std::size_t bytes) {
  std::byte* old = data.release();
  auto* moved = static_cast<std::byte*>(std::realloc(old, std::max<std::size_t>(bytes, 1)));
  data.reset(moved != nullptr ? moved : old);
  if (moved == nullptr) throw std::bad_alloc();
  capacity = bytes;
  // Faults on small pages take longer than the copy. Advice on only a part of a mapping would keep it from moving.
  constexpr std::size_t kLarge = std::size_t{4} << 20;
  if (bytes < kLarge) return;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(moved) % static_cast<std::size_t>(getpagesize());
  madvise(moved - offset, offset + malloc_usable_size(moved), MADV_HUGEPAGE);
}
// NOLINTEND(*-no-malloc)

std::byte* Joiner::Growing::extend(std::size_t bytes) {
  if (size + bytes > capacity) reserve(2 * size + bytes);
  return data.get() + std::exchange(size, size + bytes);
}

Joiner::Joiner(results::Contents contents) : contents_(std::move(contents)) {
  for (const results::TableInfo& table : contents_) tables_.emplace_back(table.columns.size());
}

void Joiner::append(std::uint64_t event, std::span<const Table> tables) {
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const Table& table = tables[i];
    if (table.rows == 0) continue;
    std::fill_n(reinterpret_cast<std::uint64_t*>(tables_[i][0].extend(table.rows * sizeof(event))), table.rows, event);
    for (std::size_t k = 0; k < table.columns.size(); ++k) {
      std::ranges::copy(table.columns[k], tables_[i].at(k + 1).extend(table.columns[k].size()));
    }
  }
}

std::vector<JoinedTable> Joiner::take() {
  std::vector<JoinedTable> joined;
  joined.reserve(tables_.size());
  for (std::vector<Growing>& columns : tables_) {
    JoinedTable table{contents_[joined.size()], columns[0].size / sizeof(std::uint64_t)};
    for (Growing& column : columns) {
      column.reserve(column.size);
      table.columns.emplace_back(std::exchange(column, {}).data);
    }
    joined.push_back(std::move(table));
  }
  return joined;
}

}  // namespace hitstream::python
