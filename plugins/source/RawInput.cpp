#include "RawInput.h"

#include <algorithm>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"

namespace hitstream::pixel {

RawInput::RawInput(const std::vector<std::string>& paths, unsigned threads, BlockPool::Pin pin)
    : pin_(std::move(pin)), options_{threads, nullptr, BlockPool(pin_)} {
  if (std::ranges::count(paths, kStandardInput) > 1) throw InputError("standard input can be read only once");
  for (const std::string& path : paths) {
    File& file = files_.emplace_back(File{path, InputStream::isPipe(path)});
    if (file.pipe) continue;
    if (RawIndex::isSidecar(path)) throw InputError("{} is an index, not raw data; a job finds it by itself", path);
    const InputStream stream(path);
    file.compressed = stream.compressed();
    file.storedBytes = stream.storedSize();
    file.index = RawIndex::load(path);
    if (file.index) file.events = file.index->events();
    if (file.storedBytes != 0) continue;
    file.events = 0;
    if (paths.size() > 1) logWarning("{} is empty", path);
  }
  sumUp();
  if (!fault_.empty()) throw InputError(fault_);
}

std::string RawInput::name() const { return files_.size() == 1 ? files_.front().name() : "the input"; }

std::optional<std::string> RawInput::pipe() const {
  const auto found = std::ranges::find(files_, true, &File::pipe);
  return found == files_.end() ? std::nullopt : std::optional(found->name());
}

bool RawInput::isOnePlainFile() const { return files_.size() == 1 && !files_[0].pipe && !files_[0].compressed; }

std::uint64_t RawInput::storedBytes() const {
  std::uint64_t total = 0;
  for (const File& file : files_) total += file.storedBytes;
  return total;
}

void RawInput::follow() {
  if (files_.size() != 1) throw InputError("one FIFO can be followed, but there are {} inputs", files_.size());
  followed_ = std::make_unique<FollowedPipe>(files_.front().path);
}

void RawInput::stream(const std::atomic<bool>& cancel, bool dense) {
  reader_.reset();
  // An event keeps its whole block alive, so large blocks are only for inputs that fill them.
  const unsigned chunks = std::max(1U, options_.threads / 2);
  const bool fills = dense && std::ranges::all_of(files_, [&](const File& file) {
                       return !file.compressed && file.storedBytes >= chunks * kChunkBytes;
                     });
  // Whatever was read for preloading goes with the old pool.
  options_ = {options_.threads, &cancel, BlockPool(pin_, fills ? chunks : 1)};
}

const RawIndex& RawInput::index(File& file) const {
  const RawIndex& built = file.index.emplace(RawIndex::build(file.path, {options_.threads, nullptr, options_.pool}));
  file.events = built.events();
  file.fault = built.fault();
  return built;
}

void RawInput::measure(std::string_view need) {
  if (const auto once = pipe()) {
    throw InputError("{} needs the number of events beforehand, which {} cannot tell, being a pipe; give a file", need,
                     *once);
  }
  for (File& file : files_) {
    if (!file.index) {
      const RawIndex& built = index(file);
      try {
        if (file.storedBytes != 0) built.save();
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the sidecar only saves later jobs time
      }
    }
    if (!file.fault.empty()) break;
  }
  sumUp();
  if (extent_ && extent_->events == 0) throw InputError(fault_);
}

std::optional<InputExtent> RawInput::extent() const {
  const std::scoped_lock lock(mutex_);
  return extent_;
}

InputIdentity RawInput::identity() {
  constexpr std::uint64_t kSmallInputBytes = std::uint64_t{256} << 20;
  if (!extent_ && !pipe() && storedBytes() <= kSmallInputBytes) {
    try {
      for (File& file : files_) {
        if (!file.events) index(file);
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a file that has gone leaves the extent unknown
    }
    sumUp();
  }
  // Nobody knows how many events a cut input should have had.
  if (!extent_ || extent_->cut) return {{}, checksumOfFirstEvent()};
  SizeDigest all;
  for (const File& file : files_) {
    if (!file.index) all.append(file.sizes);
    for (std::uint64_t i = 0; file.index && i < file.index->events(); ++i) {
      all.add(file.index->offset(i + 1) - file.index->offset(i));
    }
  }
  return {extent_->events, checksumOfFirstEvent(), all.value()};
}

std::optional<std::uint32_t> RawInput::checksumOfFirstEvent() const {
  if (firstChecksum_) return firstChecksum_;
  const auto first = std::ranges::find_if(files_, [](const File& file) { return file.events != 0U; });
  if (first == files_.end() || first->pipe) return std::nullopt;
  try {
    RawReader reader(first->path, {});
    reader.setHorizon(0);
    const std::optional<HeldEvent> held = reader.next();
    return held ? std::optional(checksumOf(held->event.bytes())) : std::nullopt;
  } catch (const InputError&) {
    // A file that has gone since it was read must not cost the job its results.
    return std::nullopt;
  }
}

void RawInput::sumUp() {
  InputExtent total;
  for (const File& file : files_) {
    if (!file.events) return;
    total.events += *file.events;
    if (file.fault.empty()) continue;
    total.cut = true;
    const std::string own = total.events == *file.events ? "" : fmt::format(" (its event {})", *file.events + 1);
    fault_ = fmt::format("{}: event {}{}, {}", file.name(), total.events + 1, own, file.fault);
    break;
  }
  if (total.events == 0 && !total.cut) fault_ = fmt::format("{} is empty: it holds no event", name());
  const std::scoped_lock lock(mutex_);
  extent_ = total;
}

void RawInput::endFile(std::string fault) {
  File& file = files_[file_];
  file.events = next_.value_or(0);
  if (!fault.empty() && reader_ && reader_->suspects() != 0) {
    firstSuspect_ = before_ + *file.events - std::min(*file.events, reader_->suspects());
  }
  file.fault = std::move(fault);
  reader_.reset();
  sumUp();
}

void RawInput::refuseChange(File& file) {
  const std::optional<FileStamp> now = file.pipe ? std::nullopt : stampOf(file.path);
  if (!now || std::exchange(file.stamp, now).value_or(*now) == *now) return;
  throw InputError("{} has been changed or replaced since the job first read it, so no result is kept", file.path);
}

void RawInput::turnToFileOf(std::uint64_t entry) {
  if (entry < before_) {
    file_ = 0;
    before_ = 0;
    reader_.reset();
  }
  for (auto events = files_[file_].events; events && entry - before_ >= *events; events = files_[++file_].events) {
    before_ += *events;
    reader_.reset();
  }
}

std::optional<HeldEvent> RawInput::read(std::uint64_t entry, std::uint64_t run) {
  if (followed_) return followed_->read(entry, options_);
  // A compressed file's checksum comes after its last event.
  if (reader_ && files_[file_].events == next_) lookForEnd();
  while (!extent_ || entry < extent_->events) {
    turnToFileOf(entry);
    const std::uint64_t wanted = entry - before_;
    const File& file = files_[file_];
    if (file.pipe && (file.events || (reader_ && wanted < next_))) {
      throw InputError("event {} is wanted again, but {} can be read only once", entry + 1, file.name());
    }
    if (!reader_ || wanted < next_) refuseChange(files_[file_]);
    try {
      std::optional<HeldEvent> event = advance(wanted, run);
      if (!event) endFile("");
      if (event && next_ == wanted + 1) return event;
    } catch (const InputError& error) {
      next_ = next_.value_or(wanted);
      endFile(error.what());
    }
    if (options_.cancel != nullptr && *options_.cancel) throw ReadCancelled();
  }
  return std::nullopt;
}

std::optional<HeldEvent> RawInput::advance(std::uint64_t wanted, std::uint64_t run) {
  File& file = files_[file_];
  const std::optional<RawIndex>& index = file.index;
  if (!reader_) {
    next_ = 0;
    reader_.emplace(file.path, options_);
  } else if (!index && wanted < next_) {
    next_ = 0;
    reader_->seek(0, {});
  }
  std::uint64_t at = next_.value_or(0);
  if (index) {
    reader_->setHorizon(index->offset(std::min(wanted + run, index->events())));
    next_.reset();
    reader_->seek(index->offset(wanted), index->frameOf(wanted));
    next_ = at = wanted;
  }
  const std::uint64_t offset = reader_->offset();
  std::optional<HeldEvent> event = reader_->next();
  if ((index && reader_->offset() != index->offset(at + 1)) || (!event && file.events)) {
    throw InputError("offset {}: the file has changed since its events were counted", offset);
  }
  if (event) next_ = at + 1;
  if (event && at == file.sizes.events()) file.sizes.add(event->event.bytes().size());
  if (event && before_ + at == 0 && !firstChecksum_) firstChecksum_ = checksumOf(event->event.bytes());
  return event;
}

void RawInput::lookForEnd() {
  File& file = files_[file_];
  if (!reader_ || !next_ || file.pipe || !file.fault.empty() || (file.events && file.events != next_)) return;
  try {
    if (!reader_->atEnd()) return;
    file.events = next_;
    sumUp();
  } catch (const InputError& error) {
    endFile(error.what());
  }
}

}  // namespace hitstream::pixel
