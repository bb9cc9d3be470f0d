#include "hitstream/phase1/RawFile.h"

#include "fuzz/Fuzz.h"
#include "hitstream/phase1/Fragment.h"

namespace hitstream::test {

HITSTREAM_FUZZER(input) {
  const pixel::RawFile file(scratchFile(pixel::kRawFileName, input));
  std::size_t covered = 0;
  for (const pixel::RawEvent& event : file.events()) {
    covered += sizeof(std::uint32_t);
    event.forEachFragment([&](unsigned fedId, std::span<const std::byte> fragment) {
      covered += 2 * sizeof(std::uint32_t) + fragment.size();
      pixel::FragmentErrors errors;
      const auto payload = pixel::payloadOf(fedId, fragment, errors);
      require(payload.empty() || (payload.begin() > fragment.begin() && payload.end() < fragment.end()),
              "a payload lies between a header and a trailer");
    });
  }
  require(covered == input.size(), "the fragments cover the file");
}

}  // namespace hitstream::test
