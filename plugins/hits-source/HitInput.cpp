#include "HitInput.h"

#include <algorithm>

#include "ResultHits.h"
#include "hitstream/base/Checksum.h"
#include "hitstream/base/Log.h"
#include "hitstream/io/InputStream.h"

namespace hitstream::pixel {
namespace {
std::string nameOf(const std::string& path) { return path == kStandardInput ? "standard input" : path; }
}  // namespace

HitInput::HitInput(std::vector<std::string> paths, const HitsFile::Detector& detector, std::size_t mostHits)
    : paths_(std::move(paths)),
      geometry_(detector.geometry),
      detector_{geometry_, detector.beam, detector.tolerance},
      mostHits_(mostHits) {
  if (paths_.empty()) throw InputError("no table of hits is given");
  if (std::ranges::count(paths_, kStandardInput) > 1) throw InputError("standard input can be read only once");
  for (const std::string& path : paths_) {
    if (InputStream::isPipe(path) && pipe_.empty()) pipe_ = nameOf(path);
  }
}

std::string HitInput::name() const {
  return paths_.size() == 1 ? nameOf(paths_[0]) : fmt::format("the input of {} tables", paths_.size());
}

std::unique_ptr<HitReader> HitInput::open(std::size_t file, bool first, const std::atomic<bool>* cancel) {
  const std::string& path = paths_[file];
  std::uint32_t* checksum = first ? &checksum_ : nullptr;
  std::unique_ptr<HitTable> table = InputStream::isPipe(path) ? nullptr : openResultHits(path, checksum);
  if (!table) {
    table = HitTable::ofText(nameOf(path), [checksum, source = openBytes(path, cancel)](std::span<std::byte> into) {
      const std::size_t size = source(into);
      if (checksum != nullptr && size != 0) *checksum = checksumOf(into.first(size), *checksum);
      return size;
    });
  }
  for (const std::string& column : table->ignoredColumns()) {
    if (std::ranges::count(ignored_, column) != 0) continue;
    report("{}: the column '{}' is not used", table->name(), ignored_.emplace_back(column));
  }
  return std::make_unique<HitReader>(std::move(table), detector_, mostHits_, paths_.size() > 1);
}

std::shared_ptr<const HitColumns> HitInput::take(HitReader& reader, std::uint64_t number, bool first) {
  const HitReader::Event event = reader.take(number);
  if (event.renumbered && !std::exchange(renumbered_, true)) {
    report("{}: the hits are numbered anew, from 0 by module; the hits table of the results has those numbers",
           reader.table().name());
  }
  if (repeated_ == 0) firstWithRepeats_ = number;
  if (first) repeated_ += event.repeated;
  return std::make_shared<const HitColumns>(event, detector_.geometry);
}

void HitInput::warnOfRepeats() {
  if (repeated_ == 0) return;
  logWarning("{} has {} rows that repeat the module and position of another hit, the first in event {}; all are used",
             name(), std::exchange(repeated_, 0), firstWithRepeats_);
}

}  // namespace hitstream::pixel
