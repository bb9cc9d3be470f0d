#pragma once

// A skim is a raw file of chosen events, with a list of their numbers beside it. docs/trigger.md describes both.
// Every failure throws InputError.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/RawFile.h"

namespace hitstream::pixel {

/// The list of one skim, or those of several in a row.
class SkimList {
 public:
  struct Row {
    std::uint64_t number;
    /// Of the event, decompressed. It tells a list that belongs to another file.
    std::uint64_t bytes;
  };

  static std::filesystem::path placeFor(std::filesystem::path skim) { return skim += ".events"; }
  /// The list of this file if it has one, also under the name that it had before zstd or unzstd, or at a link's target.
  static std::optional<std::filesystem::path> find(const std::filesystem::path& file);

  /// Adds a list. The numbers must rise throughout.
  void read(const std::filesystem::path& list);

  const std::vector<Row>& rows() const { return rows_; }
  /// For messages.
  const std::string& name() const { return name_; }

  /// Positions count from 0. Each repeat of the events adds the last number to theirs. There must be a row.
  std::uint64_t numberAt(std::uint64_t position) const;
  std::uint64_t positionOf(std::uint64_t number) const;

  /// These throw unless the list fits the file.
  void check(std::uint64_t entry, const RawEvent& event) const;
  void checkLength(std::uint64_t events) const;
  /// For an event beyond the list.
  [[noreturn]] void refuseFurtherEvent() const;

 private:
  std::string name_;
  std::vector<Row> rows_;
};

/// An event as it will lie in a skim. Any thread can make it.
struct SkimmedEvent {
  SkimmedEvent() = default;
  /// For a skim whose name ends in .zst it is a zstd frame of its own, so its bytes do not depend on the others.
  SkimmedEvent(const std::filesystem::path& skim, std::uint64_t number, const RawEvent& event);

  template <class F>
  void visit(F&& f) {
    f(row, stored);
  }

  SkimList::Row row{};
  std::vector<std::byte> stored;
};

/// Both files appear only through commit().
class SkimWriter {
 public:
  SkimWriter(const std::filesystem::path& path, bool overwrite);

  void append(const SkimmedEvent& event);
  void commit();

 private:
  OutputFile events_;
  OutputFile list_;
  bool compressed_;
  std::uint64_t last_ = 0;
};

}  // namespace hitstream::pixel
