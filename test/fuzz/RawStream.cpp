#include <algorithm>

#include "fuzz/Fuzz.h"
#include "hitstream/phase1/RawIndex.h"

namespace hitstream::test {

HITSTREAM_FUZZER(input) {
  // A few bytes of zstd can stand for millions of empty events.
  constexpr std::size_t kMostEvents = 10'000;
  static const pixel::ReaderOptions kOptions;
  const std::string path = scratchFile(pixel::kRawFileName, input);
  // It decompresses frames side by side, and the index one after the other.
  pixel::RawReader reader(path, {.threads = 2, .pool = kOptions.pool});
  std::vector<pixel::HeldEvent> events;
  bool sound = true;
  try {
    while (auto held = reader.next()) {
      if (events.size() == kMostEvents) return;
      events.push_back(std::move(*held));
    }
  } catch (const InputError&) {
    sound = false;
    require(reader.suspects() <= events.size(), "only events that were read are in doubt");
    events.erase(events.end() - static_cast<std::ptrdiff_t>(reader.suspects()), events.end());
  }

  const auto index = pixel::RawIndex::build(path, kOptions);
  require(index.events() == events.size() && index.fault().empty() == sound, "the index ends where the reader does");
  pixel::RawReader seeker(path, kOptions);
  for (std::size_t i = events.size(); i != 0; i /= 2) {
    seeker.seek(index.offset(i - 1), index.frameOf(i - 1));
    const auto held = seeker.next();
    require(held && std::ranges::equal(held->event.bytes(), events[i - 1].event.bytes()), "the index finds each event");
  }
  if (reader.stream().compressed() || input.empty()) return;
  try {
    const pixel::RawFile file(path);
    require(sound && file.events().size() == events.size(), "a stream has the events of the file in memory");
  } catch (const InputError&) {
    require(!sound, "a stream refuses what is refused in memory");
  }
}

}  // namespace hitstream::test
