#include "HitFiles.h"

#include <algorithm>

#include "hitstream/io/InputStream.h"

namespace hitstream::pixel {

HitFiles::HitFiles(HitInput& input, std::uint64_t bytes) : input_(input) {
  for (std::size_t file = 0; file < input.paths().size(); ++file) survey(file, bytes);
  if (entries_.empty()) throw InputError("{} has no hit", input.name());
  std::ranges::stable_sort(entries_, {}, &Entry::number);
  refuseSharedEvents();
}

void HitFiles::survey(std::size_t file, std::uint64_t& bytes) {
  const auto stamp = stampOf(input_.paths()[file]);
  const std::unique_ptr<HitReader> reader = input_.open(file, true, nullptr);
  std::uint64_t needed = 0;
  for (std::size_t rows = 1; reader->read(); ++rows) {
    if (needed > bytes) continue;
    needed = HitInput::bytesFor(rows, reader->table()) + (reader->events().size() - 1) * HitColumns::bytesFor(0);
    if (needed <= bytes) continue;
    if (!input_.pipe().empty()) {
      throw InputError(
          "{} is too large to preload: the limit (--preloadLimit) leaves it {} bytes; without --preload "
          "it is streamed",
          reader->table().name(), bytes);
    }
    reader->keepNoRows();
  }
  files_.push_back({stamp, reader->events().empty() ? 0 : reader->events().rbegin()->first});
  if (reader->events().empty()) return;
  input_.noteColumns(reader->table());

  const std::size_t first = entries_.size();
  for (const auto& [number, event] : reader->events()) {
    entries_.push_back(
        {number, file, event.first, event.lastLine, event.size, HitInput::bytesFor(event.size, reader->table())});
  }
  for (std::size_t entry = entries_.size() - 1; entry > first; --entry) {
    if (entries_[entry].from.line < entries_[entry - 1].from.line) entries_[entry - 1].from = entries_[entry].from;
  }
  if (needed > bytes) return;
  bytes -= needed;
  for (Entry& entry : std::span(entries_).subspan(first)) entry.columns = input_.take(*reader, entry.number, true);
  held_ += entries_.size() - first;
}

void HitFiles::refuseSharedEvents() const {
  const auto twin = std::ranges::adjacent_find(entries_, {}, &Entry::number);
  if (twin == entries_.end()) return;
  throw InputError("event {} is in both {} and {}; each event must lie in one table, and have a number of its own",
                   twin->number, input_.paths()[twin[0].file], input_.paths()[twin[1].file]);
}

std::optional<std::size_t> HitFiles::find(std::uint64_t number) const {
  const auto found = std::ranges::lower_bound(entries_, number, {}, &Entry::number);
  if (found == entries_.end() || found->number != number) return std::nullopt;
  return static_cast<std::size_t>(found - entries_.begin());
}

bool HitFiles::hold(const std::vector<std::size_t>& entries, std::uint64_t bytes) {
  std::uint64_t needed = 0;
  for (const std::size_t entry : entries) needed += entries_[entry].bytes;
  if (needed > bytes) return false;
  const std::atomic<bool> never{false};
  for (const std::size_t entry : entries) {
    if (held(entry) != nullptr) continue;
    entries_[entry].columns = fetch(entry, never);
    ++held_;
  }
  cursors_.clear();
  return true;
}

std::vector<std::span<const std::byte>> HitFiles::pack() {
  constexpr std::size_t kPieceBytes = std::size_t{64} << 20;
  // Two pieces that shared a page could not both be pinned.
  constexpr std::size_t kLargestPage = std::size_t{64} << 10;
  std::vector<std::span<const std::byte>> pieces;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    std::size_t size = 0;
    auto end = entry;
    for (; end != entries_.end() && size < kPieceBytes; ++end) size += end->columns ? end->columns->bytes().size() : 0;
    if (size == 0) break;
    const std::shared_ptr<std::byte> piece = alignedBytes(roundUp(size, kLargestPage), kLargestPage);
    pieces.emplace_back(piece.get(), size);
    for (std::byte* place = piece.get(); entry != end; ++entry) {
      if (!entry->columns) continue;
      entry->columns = std::make_shared<const HitColumns>(entry->columns->copiedTo({piece, place}));
      place += entry->columns->bytes().size();
    }
  }
  return pieces;
}

std::shared_ptr<const HitColumns> HitFiles::fetch(std::size_t entry, const std::atomic<bool>& cancel) {
  Entry& wanted = entries_[entry];
  if (wanted.columns) return wanted.columns;
  const auto refuseChange = [&](bool changed) {
    if (changed || stampOf(input_.paths()[wanted.file]) != files_[wanted.file].stamp) {
      throw InputError("{} has changed since the job began, which event {} has shown", input_.paths()[wanted.file],
                       wanted.number);
    }
  };
  refuseChange(false);
  std::erase_if(cursors_, [&](const auto& open) {
    return wanted.number < open.second.next || wanted.number > files_[open.first].lastNumber;
  });
  Cursor& cursor = cursors_[wanted.file];
  if (!cursor.reader) cursor.reader = input_.open(wanted.file, false, nullptr);
  cursor.next = wanted.number;
  HitReader& reader = *cursor.reader;
  if (reader.line() < wanted.from.line) reader.table().skipTo(wanted.from);
  while (reader.line() < wanted.lastLine) {
    if (cancel) throw ReadCancelled();
    if (!reader.read()) refuseChange(true);
  }
  const auto found = reader.events().find(wanted.number);
  refuseChange(found == reader.events().end() || found->second.size != wanted.hits);
  ++cursor.next;
  return input_.take(reader, wanted.number, !std::exchange(wanted.wasTaken, true));
}

}  // namespace hitstream::pixel
