#include "HitPipe.h"

#include "hitstream/io/InputStream.h"

namespace hitstream::pixel {

void HitPipe::readRow() {
  const std::optional<std::uint64_t> before = gathering_;
  gathering_ = reader_->read();
  if (!gathering_ || (before ? *gathering_ >= *before : events_ == 0 || *gathering_ > given_)) return;
  reader_->table().failAt(
      reader_->line(),
      fmt::format(
          "event {} follows event {}; with a pipe the rows must come event by event, with ascending numbers and "
          "each in one table. Files and --preload take any order",
          *gathering_, before.value_or(given_)));
}

std::shared_ptr<const HitColumns> HitPipe::next(const std::atomic<bool>& cancel) {
  if (first_) return std::exchange(first_, nullptr);
  // An exception leaves the table within a row.
  if (sawEnd() || std::exchange(reading_, true)) return nullptr;
  while (!reader_) {
    reader_ = input_.open(file_, true, &cancel);
    readRow();
    if (gathering_) break;
    reader_.reset();
    ++file_;
    if (sawEnd() && events_ == 0) throw InputError("{} has no hit", input_.name());
    if (sawEnd()) return nullptr;
  }
  const std::uint64_t number = gathering_.value_or(0);
  while (gathering_ == number) {
    if (cancel) throw ReadCancelled();
    readRow();
  }
  input_.noteColumns(reader_->table());
  auto event = input_.take(*reader_, number, true);
  given_ = number;
  ++events_;
  if (!gathering_) {
    reader_.reset();
    ++file_;
  }
  reading_ = false;
  return event;
}

}  // namespace hitstream::pixel
