#include "hitstream/phase1/Skim.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "hitstream/base/Error.h"
#include "hitstream/io/TextTable.h"

namespace hitstream::pixel {
namespace {

constexpr const char* kZstdSuffix = ".zst";

std::vector<std::byte> frameOf(std::span<const std::byte> bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::vector<std::byte> frame(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error("zstd cannot compress the event: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

}  // namespace

std::optional<std::filesystem::path> SkimList::find(const std::filesystem::path& file) {
  std::error_code ignored;
  if (exists(placeFor(file), ignored)) return placeFor(file);
  std::filesystem::path before = file;
  before = file.extension() == kZstdSuffix ? before.replace_extension() : before += kZstdSuffix;
  if (exists(placeFor(before), ignored)) return placeFor(before);
  const std::filesystem::path target = is_symlink(file, ignored) ? canonical(file, ignored) : "";
  return target.empty() ? std::nullopt : find(target);
}

void SkimList::read(const std::filesystem::path& list) {
  static constexpr std::array kFields{TextTable::Column{"event", true}, TextTable::Column{"bytes", true}};
  name_ = name_.empty() ? list.string() : "the lists of the skims";
  for (TextTable table(list, kFields); table.next();) {
    const auto number = static_cast<std::uint64_t>(table.integer(0, 1));
    if (!rows_.empty() && number <= rows_.back().number) {
      table.fail(
          fmt::format("event {} follows event {}, but the numbers of skims must rise", number, rows_.back().number));
    }
    rows_.push_back({number, table.unsignedInteger(1)});
  }
}

std::uint64_t SkimList::numberAt(std::uint64_t position) const {
  return rows_[position % rows_.size()].number + position / rows_.size() * rows_.back().number;
}

std::uint64_t SkimList::positionOf(std::uint64_t number) const {
  const auto row = std::ranges::lower_bound(rows_, number, {}, &Row::number);
  if (row == rows_.end() || row->number != number) throw InputError("there is no event {} in {}", number, name_);
  return static_cast<std::uint64_t>(row - rows_.begin());
}

void SkimList::check(std::uint64_t entry, const RawEvent& event) const {
  if (entry >= rows_.size()) refuseFurtherEvent();
  if (rows_[entry].bytes == event.bytes().size()) return;
  throw InputError("event {} has {} bytes in the skim, but {} in {}; do they belong together?", rows_[entry].number,
                   event.bytes().size(), rows_[entry].bytes, name_);
}

void SkimList::checkLength(std::uint64_t events) const {
  if (events == rows_.size()) return;
  throw InputError("the skim has {} events, but there are {} in {}; do they belong together?", events, rows_.size(),
                   name_);
}

void SkimList::refuseFurtherEvent() const {
  throw InputError("the skim has more events than the {} in {}; do they belong together?", rows_.size(), name_);
}

SkimmedEvent::SkimmedEvent(const std::filesystem::path& skim, std::uint64_t number, const RawEvent& event)
    : row{number, event.bytes().size()},
      stored(skim.extension() == kZstdSuffix ? frameOf(event.bytes())
                                             : std::vector(event.bytes().begin(), event.bytes().end())) {}

SkimWriter::SkimWriter(const std::filesystem::path& path, bool overwrite)
    : events_(path, overwrite),
      list_(SkimList::placeFor(path), overwrite),
      compressed_(path.extension() == kZstdSuffix) {
  list_.write("event,bytes\n");
}

void SkimWriter::append(const SkimmedEvent& event) {
  if (event.row.number <= last_) {
    throw InputError("event {} comes after event {}, but a skim holds each once, in order; is --events repeated?",
                     event.row.number, last_);
  }
  last_ = event.row.number;
  events_.write(event.stored);
  list_.write(fmt::format("{},{}\n", event.row.number, event.row.bytes));
}

void SkimWriter::commit() {
  // To zstd, a file without a frame is cut.
  if (compressed_ && last_ == 0) events_.write(frameOf({}));
  // The list first: without it the events would pass for a plain raw file.
  list_.commit();
  events_.commit();
}

}  // namespace hitstream::pixel
