#include "hitstream/base/EventList.h"

#include <algorithm>

#include "fuzz/Fuzz.h"

namespace hitstream::test {

HITSTREAM_FUZZER(input) {
  constexpr std::uint64_t kSamples = 20;
  const EventList list(input);
  require(list.size() > 0 && list[0] >= 1, "a list has a first event, from 1 up");
  const std::uint64_t step = std::max<std::uint64_t>(1, list.size() / kSamples);
  for (std::uint64_t i = step; i < list.size(); i += step) {
    require(list[i] > list[i - 1] && list[i] >= list[i - step] + step, "the events rise");
  }
}

}  // namespace hitstream::test
