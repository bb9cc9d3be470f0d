#include "hitstream/phase1/RawIndex.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::pixel {
namespace {

using IndexMagic = std::array<char, 8>;
constexpr IndexMagic kIndexMagic{'H', 'I', 'T', 'S', 'I', 'D', 'X', '\n'};
constexpr std::uint64_t kIndexVersion = 1;
constexpr std::uint64_t kAlwaysIndexedEvents = 1'000'000;
/// The stamp covers this much at either end of the file.
constexpr std::uint64_t kStampedBytes = 4096;

/// Permissions do not stop root, as whom jobs in containers run, from writing into an archive.
bool isInProtectedDirectory(const std::string& file) {
  struct stat status{};
  return stat(std::filesystem::absolute(file).parent_path().c_str(), &status) == 0 &&
         (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

RawIndex::Stamp RawIndex::Stamp::of(const std::string& file) {
  constexpr std::uint64_t kNanoseconds = 1'000'000'000;
  struct stat status{};
  if (InputStream::isPipe(file) || stat(file.c_str(), &status) != 0) {
    throw InputError("{} is not a regular file, so it cannot have an index", file);
  }
  const InputStream stream(file);
  const std::size_t part = std::min(kStampedBytes, stream.storedSize());
  std::vector<std::byte> ends(2 * part);
  stream.readStored(0, std::span(ends).first(part));
  stream.readStored(stream.storedSize() - part, std::span(ends).last(part));
  const auto seconds = static_cast<std::uint64_t>(status.st_mtim.tv_sec);
  return {stream.storedSize(), seconds * kNanoseconds + static_cast<std::uint64_t>(status.st_mtim.tv_nsec),
          checksumOf(ends)};
}

bool RawIndex::isSidecar(const std::string& file) {
  const InputStream stream(file);
  IndexMagic start{};
  if (stream.storedSize() >= start.size()) stream.readStored(0, std::as_writable_bytes(std::span(start)));
  return start == kIndexMagic;
}

std::optional<RawIndex> RawIndex::load(const std::string& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(sidecarOf(file), ignored)) return std::nullopt;
  try {
    RawIndex index(file);
    if (!index.parse(readFile(sidecarOf(file)))) return std::nullopt;
    return index;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool RawIndex::parse(std::span<const std::byte> sidecar) {
  ByteReader reader(file_, sidecar);
  if (reader.read<IndexMagic>("") != kIndexMagic || reader.read<std::uint64_t>("") != kIndexVersion) return false;
  if (reader.read<Stamp>("") != stamp_) return false;
  const auto events = reader.read<std::uint64_t>("");
  const auto frames = reader.read<std::uint64_t>("");
  if (events >= sidecar.size() || frames >= sidecar.size()) return false;
  offsets_ = reader.readArray<std::uint64_t>(events + 1, "");
  frames_ = reader.readArray<FrameStart>(frames, "");
  const std::uint64_t checksum = checksumOf(sidecar.first(reader.offset()));
  if (reader.read<std::uint64_t>("") != checksum || reader.remaining() != 0) return false;
  const bool ascends = std::ranges::adjacent_find(offsets_, std::greater_equal{}) == offsets_.end() &&
                       std::ranges::is_sorted(frames_, {}, &FrameStart::plain);
  const bool covers = frames_.empty() ? offsets_.back() == stamp_.size : frames_.front().plain == 0;
  return ascends && covers && offsets_.front() == 0;
}

RawIndex RawIndex::build(const std::string& file, const ReaderOptions& options) {
  RawIndex index(file);
  std::vector<FrameStart> frames;
  RawReader reader(file, options);
  reader.stream().listFrames(frames);
  index.offsets_.push_back(0);
  // An index is then hardly larger than its file.
  const std::uint64_t most = kAlwaysIndexedEvents + index.stamp_.size / sizeof(std::uint64_t);
  try {
    while (index.events() <= most && reader.next()) index.offsets_.push_back(reader.offset());
  } catch (const InputError& error) {
    const std::uint64_t suspects = reader.suspects();
    index.offsets_.resize(index.offsets_.size() - suspects);
    index.fault_ = suspects == 0 ? error.what()
                                 : fmt::format("offset {} of the decompressed data: its zstd frame is damaged; see {}",
                                               index.offsets_.back(), error.what());
  }
  if (index.events() > most) {
    throw InputError("{} has more than the {} events that a file of {} bytes may have for an index; is it all zeros?",
                     file, most, index.stamp_.size);
  }
  for (const FrameStart& frame : frames) {
    // The frame before it held no data.
    if (!index.frames_.empty() && index.frames_.back().plain == frame.plain) index.frames_.pop_back();
    index.frames_.push_back(frame);
  }
  return index;
}

void RawIndex::save() const {
  if (!fault_.empty()) throw InputError("{}: event {}, {}", file_, events() + 1, fault_);
  if (Stamp::of(file_) != stamp_) throw InputError("{} has changed while it was read", file_);
  // Such a name, as in /dev/stdin, stands for another file each time.
  if (file_.starts_with("/dev/std") || file_.starts_with("/dev/fd/")) {
    throw InputError("{} cannot have an index; name the file itself", file_);
  }
  if (isInProtectedDirectory(file_)) throw InputError("cannot write {}: its directory is read-only", sidecarOf(file_));
  std::vector<std::uint64_t> words{std::bit_cast<std::uint64_t>(kIndexMagic),
                                   kIndexVersion,
                                   stamp_.size,
                                   stamp_.modified,
                                   stamp_.endsChecksum,
                                   events(),
                                   frames_.size()};
  words.insert(words.end(), offsets_.begin(), offsets_.end());
  for (const FrameStart& frame : frames_) words.insert(words.end(), {frame.stored, frame.plain});
  words.push_back(checksumOf(std::as_bytes(std::span(words))));
  OutputFile sidecar(sidecarOf(file_));
  sidecar.write(std::as_bytes(std::span(words)));
  sidecar.commit();
}

FrameStart RawIndex::frameOf(std::uint64_t event) const {
  if (frames_.empty()) return {};
  return *--std::ranges::upper_bound(frames_, offset(event), {}, &FrameStart::plain);
}

}  // namespace hitstream::pixel
