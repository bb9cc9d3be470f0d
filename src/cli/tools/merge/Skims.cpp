#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/merge/Merge.h"
#include "hitstream/cli/tools/merge/Shards.h"
#include "hitstream/phase1/RawReader.h"
#include "hitstream/phase1/Skim.h"

namespace hitstream::merge {
namespace {

pixel::SkimList listOf(const std::filesystem::path& skim) {
  pixel::SkimList list;
  list.read(pixel::SkimList::find(skim).value());
  return list;
}

class OpenSkim {
 public:
  explicit OpenSkim(const std::string& path) : path_(path), list_(listOf(path)), reader_(path, {}) {}

  void copy(std::uint64_t last, const std::filesystem::path& output, pixel::SkimWriter& writer) {
    while (entry_ < list_.rows().size() && list_.rows()[entry_].number <= last) {
      const std::uint64_t number = list_.rows()[entry_].number;
      writer.append({output, number, next().value().event});
    }
  }

  /// Throws if an event is left.
  void close() { next(); }

 private:
  /// Nothing only at the end of both the list and the file.
  std::optional<pixel::HeldEvent> next() {
    try {
      std::optional<pixel::HeldEvent> held = reader_.next();
      if (held) list_.check(entry_++, held->event);
      if (!held) list_.checkLength(entry_);
      return held;
    } catch (...) {
      rethrowWithContext(path_);
    }
  }

  std::string path_;
  pixel::SkimList list_;
  pixel::RawReader reader_;
  std::uint64_t entry_ = 0;
};

}  // namespace

void mergeSkims(const Request& request) {
  if (request.refuseGaps) throw InputError("--refuseGaps needs to know which events were run, which skims do not say");
  std::vector<std::filesystem::path> read = request.inputs;
  std::vector<Shard> shards;
  for (const std::filesystem::path& path : request.inputs) {
    read.push_back(pixel::SkimList::find(path).value());
    Shard& shard = shards.emplace_back(Shard{path, {}});
    const pixel::SkimList list = listOf(path);
    for (const pixel::SkimList::Row& row : list.rows()) shard.covered.add(row.number);
  }
  checkOutputFile(request.output, read, request.overwrite);
  checkOutputFile(pixel::SkimList::placeFor(request.output), read, request.overwrite);
  const Coverage covered = joinCoverage(shards);
  report("Warning: skims do not record their job, so only their events are checked for overlaps");

  pixel::SkimWriter writer(request.output, request.overwrite);
  inEventOrder(
      shards, [](const Shard& shard) { return std::make_unique<OpenSkim>(shard.path); },
      [&](OpenSkim& skim, std::uint64_t /*first*/, std::uint64_t last) { skim.copy(last, request.output, writer); },
      [](OpenSkim& skim) { skim.close(); });
  writer.commit();
  report("Merged {} skims into {}: {} events", shards.size(), request.output.string(), covered.size());
}

}  // namespace hitstream::merge
