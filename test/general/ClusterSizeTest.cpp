#include <cmath>

#include "model/ClusterSize.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

namespace general = pixel::general;
using general::Width;

TEST_CASE("a cluster's size holds every length with every width") {
  const auto [width, expected] = GENERATE(table<float, Width>({{0, Width::Narrow},
                                                               {1, Width::Narrow},
                                                               {1.125F, Width::Usual},
                                                               {2, Width::Usual},
                                                               {3, Width::Broad},
                                                               {3.125F, Width::Wide},
                                                               {4000, Width::Wide}}));
  for (int eighths = -8; eighths < 32768; ++eighths) {
    const float length = static_cast<float>(eighths) / 8;
    const float size = general::clusterSize(length, width, 2);
    const bool isRight = general::widthOf(size) == expected && general::hasLength(size) == (length > 0) &&
                         std::isnormal(size) && (length <= 0 || std::abs(size / length - 1) < 1e-6F);
    if (!isRight) FAIL("length " << length << " and width " << width << " give " << size);
  }
  CHECK(general::widthOf(general::clusterSize(3, width, 0)) == Width::Narrow);
}

}  // namespace
}  // namespace hitstream::test
