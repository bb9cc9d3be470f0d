#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "HitColumns.h"

namespace hitstream::pixel {

/// What the ways to read the input share: its tables, and what the user is told of them.
class HitInput {
 public:
  /// Throws InputError if a path cannot be read at all.
  HitInput(std::vector<std::string> paths, const HitReader::Setup& setup, const HitTable::Form& form,
           std::size_t mostHits);
  HitInput(const HitInput&) = delete;
  HitInput& operator=(const HitInput&) = delete;
  ~HitInput() = default;

  const std::vector<std::string>& paths() const { return paths_; }
  /// What messages call the first pipe. Empty if there is none.
  const std::string& pipe() const { return pipe_; }
  /// What messages call the whole input.
  std::string name() const;

  /// Opens a text table or a result file. On its `first` reading, which must be in the order of the paths, it goes into
  /// checksum(). `cancel` is that of InputStream.
  std::unique_ptr<HitReader> open(std::size_t file, bool first, const std::atomic<bool>* cancel);
  /// Takes an event out of `reader`. Only at the `first` time does it count for remarks.
  std::shared_ptr<const HitColumns> take(HitReader& reader, std::uint64_t number, bool first);

  /// The CRC-32 of what has been read: of the decompressed text, and of the values in a result file.
  std::uint32_t checksum() const { return checksum_; }
  /// Tells of the repeated and left-out hits among the events taken since the last call.
  void remark();

  /// Notes what the rows of a table so far have shown of the columns that it passes on. Once labels() has been called,
  /// it throws InputError if they do not suit those.
  void noteColumns(const HitTable& table);
  /// Warns once if a column, as it is in this table and in `all` so far, cannot be stored exactly.
  void noteLongNumbers(const HitTable& table, const HitTable::Passed& own, HitTable::Passed& all);
  /// The columns that all those tables pass on.
  Layout labels();
  /// The most memory that so many hits take, in an event of their own.
  static std::size_t bytesFor(std::size_t hits, const HitTable& table) {
    return HitColumns::bytesFor(hits) + hits * table.passed().size() * sizeof(std::uint64_t);
  }

 private:
  std::vector<std::string> paths_;
  /// Copies, since a thread may still read ahead when a job is dropped.
  Geometry geometry_;
  Detector detector_;
  HitReader::Setup setup_;
  HitTable::Form form_;
  std::size_t mostHits_;
  std::string pipe_;
  std::uint32_t checksum_ = 0;
  std::vector<std::string> ignored_;
  bool renumbered_ = false;
  std::size_t repeated_ = 0;
  std::uint64_t firstWithRepeats_ = 0;
  std::size_t taken_ = 0;
  std::size_t leftOut_ = 0;
  /// By name. Nothing before the first table.
  std::optional<std::map<std::string, HitTable::Passed>> passed_;
  std::set<std::string> wrapped_;
  std::set<std::string> rounded_;
  bool labelsAreFixed_ = false;
};

}  // namespace hitstream::pixel
