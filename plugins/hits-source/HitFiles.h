#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "HitInput.h"
#include "hitstream/base/FileStamp.h"

namespace hitstream::pixel {

/// An input that has been read through once, so that its events are known whatever the order of its rows. An *entry*
/// counts them from 0 by ascending number. Those that it does not hold it reads again.
class HitFiles {
 public:
  /// Checks every row, and holds the events of the first tables, as many of those as fit in `bytes` whole.
  HitFiles(HitInput& input, std::uint64_t bytes);

  std::size_t size() const { return entries_.size(); }
  std::uint64_t number(std::size_t entry) const { return entries_[entry].number; }
  std::size_t hits(std::size_t entry) const { return entries_[entry].hits; }
  std::optional<std::size_t> find(std::uint64_t number) const;

  bool holdsAll() const { return held_ == size(); }
  /// Null unless it is held.
  const HitColumns* held(std::size_t entry) const { return entries_[entry].columns.get(); }
  /// Holds these ascending entries as well, if they fit in `bytes`.
  bool hold(const std::vector<std::size_t>& entries, std::uint64_t bytes);
  /// Moves the events that it holds side by side into a few large pieces of memory, and returns those.
  std::vector<std::span<const std::byte>> pack();

  /// Going through ascending entries reads each table once, and takes memory only for the rows that come before their
  /// turn. Throws ReadCancelled once `cancel` is set.
  std::shared_ptr<const HitColumns> fetch(std::size_t entry, const std::atomic<bool>& cancel);

 private:
  struct Entry {
    std::uint64_t number;
    std::size_t file;
    /// The first row of this or any later event of its table.
    TextTable::Bookmark from;
    std::size_t lastLine;
    std::size_t hits;
    std::size_t bytes;
    bool wasTaken = false;
    std::shared_ptr<const HitColumns> columns{};
  };

  /// What tells one state of a file from another.
  struct File {
    std::optional<FileStamp> stamp;
    std::uint64_t lastNumber = 0;
  };

  struct Cursor {
    std::unique_ptr<HitReader> reader;
    /// The lowest event that it can still give.
    std::uint64_t next = 0;
  };

  /// Takes from `bytes` what it holds.
  void survey(std::size_t file, std::uint64_t& bytes);
  void refuseSharedEvents() const;

  HitInput& input_;
  std::vector<File> files_;
  std::vector<Entry> entries_;
  std::size_t held_ = 0;
  /// By file.
  std::map<std::size_t, Cursor> cursors_;
};

}  // namespace hitstream::pixel
