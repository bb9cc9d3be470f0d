#include "hitstream/kernel/GridScale.h"
#include "support/Catch.h"

namespace hitstream::test {

TEST_CASE("the scale of grids follows the work") {
  const GridScale scale(1000);
  CHECK(scale.forWork(0) == 1);
  CHECK(scale.forWork(2900) == 1);
  CHECK(scale.forWork(18'000) == 16);
  CHECK(scale.forWork(~0U) == GridScale::kLargest);
  CHECK(scale.forWork(900) == 1);
}

TEST_CASE("events of similar size come to share one scale, wherever they lie") {
  for (std::uint64_t least = 100; least < 100'000; least += least / 7) {
    CAPTURE(least);
    const GridScale scale(1000);
    const std::uint64_t most = 2 * least;
    for (const std::uint64_t work : {least, most, least, most}) scale.forWork(work);
    CHECK(scale.forWork(least) == scale.forWork(most));
  }
}

}  // namespace hitstream::test
