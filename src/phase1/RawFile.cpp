#include "hitstream/phase1/RawFile.h"

#include <fmt/format.h>

#include <new>
#include <utility>

#include "hitstream/base/Files.h"
#include "hitstream/phase1/FedFormat.h"

namespace hitstream::pixel {

std::optional<std::string> framingFault(std::uint32_t fedId, std::uint32_t size) {
  if (fedId > kMaxFedId) return fmt::format("the FED id {} is above {}; is this raw data?", fedId, kMaxFedId);
  if (size % sizeof(std::uint64_t) == 0) return std::nullopt;
  return fmt::format("the size of FED {}, {} bytes, is not a multiple of 8", fedId, size);
}

RawEvent RawEvent::read(ByteReader& reader, std::uint64_t number) {
  const std::string what = fmt::format("event {}", number);
  const std::size_t start = reader.offset();
  const std::byte* first = reader.take(sizeof(std::uint32_t), what).data();
  const auto fragments = loadUnaligned<std::uint32_t>(first);
  for (std::uint32_t i = 0; i < fragments; ++i) {
    const std::size_t offset = reader.offset();
    const auto fedId = reader.read<std::uint32_t>(what);
    const auto size = reader.read<std::uint32_t>(what);
    if (const auto fault = framingFault(fedId, size))
      reader.fail(fmt::format("{}, offset {}: {}", what, offset, *fault));
    if (size > reader.remaining()) {
      reader.fail(fmt::format("{}, offset {}: the file is too short: FED {} claims {} bytes, but only {} are left",
                              what, offset, fedId, size, reader.remaining()));
    }
    reader.take(size, what);
  }
  return RawEvent({first, reader.offset() - start});
}

RawFile::RawFile(const std::filesystem::path& path) : bytes_(readFile(path)) {
  ByteReader reader(path.string(), bytes_);
  if (bytes_.empty()) reader.fail("the file is empty: it holds no event");
  try {
    while (reader.remaining() != 0) events_.push_back(RawEvent::read(reader, events_.size() + 1));
  } catch (const std::bad_alloc&) {
    const std::size_t indexed = std::exchange(events_, {}).size();
    reader.fail(fmt::format("event {}, offset {}: the index of its events does not fit in memory; is this raw data?",
                            indexed + 1, reader.offset()));
  }
}

}  // namespace hitstream::pixel
