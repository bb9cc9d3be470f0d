#pragma once

#include <filesystem>
#include <memory>

#include "hitstream/results/Provenance.h"
#include "hitstream/results/Tables.h"
#include "hitstream/results/hdf5/StoredEvent.h"

namespace hitstream::results {

/// Writes a result file. It appears under its name only through publish(), and is otherwise removed. Its bytes depend
/// only on the rows and the provenance. Memory is bounded by one chunk of each column. Every failure, a full disk
/// included, throws InputError. One thread at a time may use it, and several can write their files at once.
class ResultWriter {
 public:
  /// Unless `overwrite` is set, neither this nor publish() accepts a file that is already at `path`.
  ResultWriter(std::filesystem::path path, bool overwrite, const Contents& contents);
  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;
  ~ResultWriter();

  /// Takes the event's rows.
  void append(StoredEvent& event);
  /// Of all that were appended, with or without rows.
  const Coverage& covered() const { return covered_; }

  /// Returns the number of rows of each table, once they are on the disk.
  std::vector<std::uint64_t> close(const Provenance& provenance);
  void publish();

 private:
  struct File;
  std::unique_ptr<File> file_;
  Coverage covered_;
};

}  // namespace hitstream::results
