#include "hitstream/ranges/RangeStore.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "hitstream/ranges/Durable.h"

namespace hitstream {
namespace fs = std::filesystem;

namespace {

constexpr const char* kContentsFileName = "contents";
/// A rank waits when this many of its ranges are not durable yet.
constexpr std::uint64_t kMostPendingRanges = 32;
constexpr std::chrono::milliseconds kDiskNap{1};

fs::path folderOf(const fs::path& directory, const Range& range) {
  return directory / kRangesFolderName / fmt::format("{}-{}", range.first, range.end());
}

/// The size and name of each file.
std::string listContents(const fs::path& folder) {
  std::set<fs::path> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) names.insert(entry.path().lexically_relative(folder));
  }
  names.erase(kContentsFileName);
  std::string text;
  for (const fs::path& name : names) text += fmt::format("{} {}\n", fs::file_size(folder / name), name.string());
  return text;
}

void publishRange(const fs::path& folder, const fs::path& name) {
  writeWhole(folder / kContentsFileName, listContents(folder));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) syncPath(entry);
  syncPath(folder);
  renameDurably(folder, name);
}

}  // namespace

std::vector<Range> finishedRanges(const fs::path& directory) {
  std::vector<Range> ranges;
  if (!fs::exists(directory / kRangesFolderName)) return ranges;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory / kRangesFolderName)) {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    char dash = 0;
    std::istringstream(entry.path().filename().string()) >> first >> dash >> end;
    const Range range{first, end - first};
    if (end <= first || folderOf(directory, range) != entry.path()) {
      throw InputError("{} is not a range of events; move it out of the work directory", entry.path().string());
    }
    ranges.push_back(range);
  }
  std::ranges::sort(ranges);
  return ranges;
}

fs::path checkedFolderOf(const fs::path& directory, const Range& range) {
  fs::path folder = folderOf(directory, range);
  const std::string written = textIfAny(folder / kContentsFileName);
  if (written.empty() || written != listContents(folder)) {
    throw InputError("the files in {} are not those that were written; remove that folder, and --resume redoes it",
                     folder.string());
  }
  return folder;
}

RangeWriter::RangeWriter(const fs::path& directory)
    : sink_(kMostPendingRanges,
            [directory](const Filled& filled) { publishRange(filled.folder, folderOf(directory, filled.range)); }) {}

void RangeWriter::commit(const fs::path& folder, const Range& range) {
  while (!sink_.admits(committed_)) std::this_thread::sleep_for(kDiskNap);
  sink_.submit(committed_++, Filled{folder, range});
}

}  // namespace hitstream
