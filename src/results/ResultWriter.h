#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "hitstream/results/Provenance.h"
#include "hitstream/results/Tables.h"

namespace hitstream::results {

/// Writes a result file. It appears under its name only through commit(), and is otherwise removed. Its bytes depend
/// only on the rows and the provenance. Memory is bounded by one chunk of each column. Every failure, a full disk
/// included, throws InputError. One thread at a time may use it.
class ResultWriter {
 public:
  /// Whether the file has each of tables().
  using Contents = std::array<bool, kTableCount>;

  /// Unless `overwrite` is set, neither this nor commit() accepts a file that is already at `path`.
  ResultWriter(std::filesystem::path path, bool overwrite, const Contents& contents);
  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;
  ~ResultWriter();

  void append(const EventRows& rows);
  void commit(const Provenance& provenance);

 private:
  struct File;
  std::unique_ptr<File> file_;
};

}  // namespace hitstream::results
