#include "out/Joined.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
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

Joiner::Joiner(results::Contents contents, unsigned threads) : contents_(std::move(contents)), threads_(threads) {
  for (const results::TableInfo& table : contents_) tables_.emplace_back(table.columns.size());
}

void Joiner::append(std::uint64_t event, std::vector<Table> tables) {
  constexpr std::size_t kMostGathered = std::size_t{64} << 20;
  for (const Table& table : tables) {
    for (const std::vector<std::byte>& column : table.columns) gatheredBytes_ += sizeof(column) + column.size();
  }
  gatheredBytes_ += sizeof(Gathered);
  gathered_.push_back({event, std::move(tables)});
  if (gatheredBytes_ >= kMostGathered) join();
}

void Joiner::joinColumn(std::size_t table, std::size_t column) {
  Growing& joined = tables_[table][column];
  for (auto& [event, tables] : gathered_) {
    const std::size_t rows = table < tables.size() ? tables[table].rows : 0;
    if (rows == 0) continue;
    if (column == 0) {
      std::fill_n(reinterpret_cast<std::uint64_t*>(joined.extend(rows * sizeof(event))), rows, event);
    } else {
      const std::vector<std::byte> values = std::move(tables[table].columns.at(column - 1));
      std::ranges::copy(values, joined.extend(values.size()));
    }
  }
}

void Joiner::join() {
  std::vector<std::pair<std::size_t, std::size_t>> columns;
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    for (std::size_t column = 0; column < tables_[table].size(); ++column) columns.emplace_back(table, column);
  }
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i = next++; i < columns.size(); i = next++) joinColumn(columns[i].first, columns[i].second);
  };
  // These threads end here, unlike oneTBB's workers, which a forked interpreter would lack.
  constexpr std::size_t kBytesWorthAThread = std::size_t{2} << 20;
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(threads_, gatheredBytes_ / kBytesWorthAThread)) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  gathered_.clear();
  gatheredBytes_ = 0;
}

std::vector<JoinedTable> Joiner::take() {
  join();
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
