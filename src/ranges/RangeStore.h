#pragma once

// The finished ranges of a work directory: a folder for each, whose name is its first position and the one after its
// last, as in ranges/0-128.

#include <filesystem>
#include <vector>

#include "hitstream/framework/state/OrderedSink.h"
#include "hitstream/ranges/Range.h"

namespace hitstream {

inline constexpr const char* kRangesFolderName = "ranges";

/// In order.
std::vector<Range> finishedRanges(const std::filesystem::path& directory);

/// The folder of a finished range. Throws InputError if its files are not those that were written.
std::filesystem::path checkedFolderOf(const std::filesystem::path& directory, const Range& range);

/// Makes one rank's ranges durable, on a thread of its own, so that the next range need not wait for the disk.
class RangeWriter {
 public:
  explicit RangeWriter(const std::filesystem::path& directory);

  /// Moves a folder among the finished ranges. Throws if that has failed for an earlier one.
  void commit(const std::filesystem::path& folder, const Range& range);
  /// Waits for all. So does the destructor, but silently.
  void finish() { sink_.finish(); }

 private:
  struct Filled {
    std::filesystem::path folder;
    Range range;
  };

  std::uint64_t committed_ = 0;
  OrderedSink<Filled> sink_;
};

}  // namespace hitstream
