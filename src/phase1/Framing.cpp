#include "hitstream/phase1/Framing.h"

#include "hitstream/base/ByteReader.h"
#include "hitstream/phase1/FedFormat.h"

namespace hitstream::pixel {
namespace {
constexpr std::size_t kFieldBytes = sizeof(std::uint32_t);
/// The FED id and the size.
constexpr std::size_t kFrontBytes = 2 * kFieldBytes;
}  // namespace

void prefetchFraming(std::span<std::span<const std::byte>> events) {
  for (auto& rest : events) {
    rest = rest.subspan(kFieldBytes);
    __builtin_prefetch(rest.data());
  }
  for (bool more = true; more;) {
    more = false;
    for (auto& rest : events) {
      if (rest.empty()) continue;
      rest = rest.subspan(kFrontBytes + loadUnaligned<std::uint32_t>(&rest[kFieldBytes]));
      // From the trailer of this fragment to the header of the next.
      __builtin_prefetch(rest.data() - sizeof(FedTrailer));
      if (rest.size() > kFrontBytes) __builtin_prefetch(&rest[kFrontBytes + sizeof(FedHeader) - 1]);
      more = true;
    }
  }
}

std::vector<std::uint32_t> guessFraming(std::span<const std::byte> bytes) {
  std::vector<std::uint32_t> offsets;
  for (std::size_t at = 0; at + kFrontBytes + sizeof(FedHeader) <= bytes.size();) {
    const FedHeader header{loadUnaligned<std::uint64_t>(&bytes[at + kFrontBytes])};
    if (header.fedId() != loadUnaligned<std::uint32_t>(&bytes[at]) || !header.hasMarker()) {
      at += kFieldBytes;
      continue;
    }
    offsets.push_back(static_cast<std::uint32_t>(at + kFieldBytes));
    at += kFrontBytes + loadUnaligned<std::uint32_t>(&bytes[at + kFieldBytes]);
  }
  return offsets;
}

}  // namespace hitstream::pixel
