#include "RawInput.h"

#include <algorithm>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"

namespace hitstream::pixel {

RawInput::RawInput(const std::vector<std::string>& paths, unsigned threads) : options_{threads} {
  if (std::ranges::count(paths, kStandardInput) > 1) throw InputError("standard input can be read only once");
  for (const std::string& path : paths) {
    Part& part = parts_.emplace_back(Part{path, InputStream::isPipe(path)});
    if (part.pipe) continue;
    if (RawIndex::isSidecar(path)) throw InputError("{} is an index, not raw data; a job finds it by itself", path);
    const InputStream stream(path);
    part.compressed = stream.compressed();
    part.storedBytes = stream.storedSize();
    part.index = RawIndex::load(path);
    if (part.index) part.events = part.index->events();
    if (part.storedBytes != 0) continue;
    part.events = 0;
    if (paths.size() > 1) report("Warning: {} is empty", path);
  }
  sumUp();
  if (!fault_.empty()) throw InputError(fault_);
}

std::string RawInput::name() const { return parts_.size() == 1 ? parts_.front().name() : "the input"; }

std::optional<std::string> RawInput::pipe() const {
  const auto found = std::ranges::find(parts_, true, &Part::pipe);
  return found == parts_.end() ? std::nullopt : std::optional(found->name());
}

bool RawInput::isOnePlainFile() const { return parts_.size() == 1 && !parts_[0].pipe && !parts_[0].compressed; }

std::uint64_t RawInput::storedBytes() const {
  std::uint64_t total = 0;
  for (const Part& part : parts_) total += part.storedBytes;
  return total;
}

void RawInput::cancelBy(const std::atomic<bool>& flag) {
  reader_.reset();
  // Whatever was read for preloading goes with the old pool.
  options_ = {options_.threads, &flag};
}

const RawIndex& RawInput::index(Part& part) const {
  const RawIndex& built = part.index.emplace(RawIndex::build(part.path, {options_.threads, nullptr, options_.pool}));
  part.events = built.events();
  part.fault = built.fault();
  return built;
}

void RawInput::measure(std::string_view need) {
  if (const auto once = pipe()) {
    throw InputError("{} needs the number of events beforehand, which {} cannot tell, being a pipe; give a file", need,
                     *once);
  }
  for (Part& part : parts_) {
    if (!part.index) {
      const RawIndex& built = index(part);
      try {
        if (part.storedBytes != 0) built.save();
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the sidecar only saves later jobs time
      }
    }
    if (!part.fault.empty()) break;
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
      for (Part& part : parts_) {
        if (!part.events) index(part);
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a file that has gone leaves the extent unknown
    }
    sumUp();
  }
  // Nobody knows how many events a cut input should have had.
  if (!extent_ || extent_->cut) return {{}, checksumOfFirstEvent()};
  SizeDigest all;
  for (const Part& part : parts_) {
    if (!part.index) all.append(part.sizes);
    for (std::uint64_t i = 0; part.index && i < part.index->events(); ++i) {
      all.add(part.index->offset(i + 1) - part.index->offset(i));
    }
  }
  return {extent_->events, checksumOfFirstEvent(), all.value()};
}

std::optional<std::uint32_t> RawInput::checksumOfFirstEvent() const {
  if (firstChecksum_) return firstChecksum_;
  const auto first = std::ranges::find_if(parts_, [](const Part& part) { return part.events != 0U; });
  if (first == parts_.end() || first->pipe) return std::nullopt;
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
  for (const Part& part : parts_) {
    if (!part.events) return;
    total.events += *part.events;
    if (part.fault.empty()) continue;
    total.cut = true;
    const std::string own = total.events == *part.events ? "" : fmt::format(" (its event {})", *part.events + 1);
    fault_ = fmt::format("{}: event {}{}, {}", part.name(), total.events + 1, own, part.fault);
    break;
  }
  if (total.events == 0 && !total.cut) fault_ = fmt::format("{} is empty: it holds no event", name());
  const std::scoped_lock lock(mutex_);
  extent_ = total;
}

void RawInput::endPart(std::string fault) {
  Part& part = parts_[part_];
  part.events = next_.value_or(0);
  if (!fault.empty() && reader_ && reader_->suspects() != 0) {
    firstSuspect_ = before_ + *part.events - std::min(*part.events, reader_->suspects());
  }
  part.fault = std::move(fault);
  reader_.reset();
  sumUp();
}

void RawInput::turnToPartOf(std::uint64_t entry) {
  if (entry < before_) {
    part_ = 0;
    before_ = 0;
    reader_.reset();
  }
  for (auto events = parts_[part_].events; events && entry - before_ >= *events; events = parts_[++part_].events) {
    before_ += *events;
    reader_.reset();
  }
}

std::optional<HeldEvent> RawInput::read(std::uint64_t entry, std::uint64_t run) {
  // A compressed file's checksum comes after its last event.
  if (reader_ && parts_[part_].events == next_) lookForEnd();
  while (!extent_ || entry < extent_->events) {
    turnToPartOf(entry);
    const std::uint64_t wanted = entry - before_;
    const Part& part = parts_[part_];
    if (part.pipe && (part.events || (reader_ && wanted < next_))) {
      throw InputError("event {} is wanted again, but {} can be read only once", entry + 1, part.name());
    }
    try {
      std::optional<HeldEvent> event = advance(wanted, run);
      if (!event) endPart("");
      if (event && next_ == wanted + 1) return event;
    } catch (const InputError& error) {
      if (!next_) next_ = wanted;
      endPart(error.what());
    }
    if (options_.cancel != nullptr && *options_.cancel) throw ReadCancelled();
  }
  return std::nullopt;
}

std::optional<HeldEvent> RawInput::advance(std::uint64_t wanted, std::uint64_t run) {
  Part& part = parts_[part_];
  const std::optional<RawIndex>& index = part.index;
  if (!reader_ || (!index && wanted < next_)) {
    next_ = 0;
    reader_.emplace(part.path, options_);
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
  if ((index && reader_->offset() != index->offset(at + 1)) || (!event && part.events)) {
    throw InputError("offset {}: the file has changed since its events were counted", offset);
  }
  if (event) next_ = at + 1;
  if (event && at == part.sizes.events()) part.sizes.add(event->event.bytes().size());
  if (event && before_ + at == 0 && !firstChecksum_) firstChecksum_ = checksumOf(event->event.bytes());
  return event;
}

void RawInput::lookForEnd() {
  Part& part = parts_[part_];
  if (!reader_ || !next_ || part.pipe || !part.fault.empty() || (part.events && part.events != next_)) return;
  try {
    if (!reader_->atEnd()) return;
    part.events = next_;
    sumUp();
  } catch (const InputError& error) {
    endPart(error.what());
  }
}

}  // namespace hitstream::pixel
