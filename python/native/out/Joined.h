#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hitstream/results/Tables.h"

namespace hitstream::python {

/// The rows of several events, with their event as the first column.
struct JoinedTable {
  results::TableInfo info;
  std::size_t rows = 0;
  /// Each keeps its memory alive.
  std::vector<std::shared_ptr<std::byte>> columns{};
  bool onDevice = false;
};

/// Puts the tables of events one after the other, on the host. Fresh memory is slow to fill, so it gathers some
/// megabytes of them, and then joins several columns at once.
class Joiner {
 public:
  explicit Joiner(results::Contents contents, unsigned threads = 1);

  /// Tables at the end may be left out.
  void append(std::uint64_t event, std::vector<Table> tables);
  /// Leaves it empty.
  std::vector<JoinedTable> take();

 private:
  /// Grows by realloc(), which moves the pages of a large column and copies nothing.
  struct Growing {
    struct Free {
      void operator()(std::byte* memory) const;
    };

    void reserve(std::size_t bytes);
    std::byte* extend(std::size_t bytes);

    std::unique_ptr<std::byte, Free> data;
    std::size_t size = 0;
    std::size_t capacity = 0;
  };

  struct Gathered {
    std::uint64_t event;
    std::vector<Table> tables;
  };

  void join();
  /// Column 0 is that of the events.
  void joinColumn(std::size_t table, std::size_t column);

  results::Contents contents_;
  unsigned threads_;
  std::vector<std::vector<Growing>> tables_;
  std::vector<Gathered> gathered_;
  std::size_t gatheredBytes_ = 0;
};

}  // namespace hitstream::python
