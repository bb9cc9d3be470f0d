#include <atomic>
#include <numeric>

#include "hitstream/base/Error.h"
#include "hitstream/generator/InOrder.h"
#include "support/Catch.h"

namespace hitstream::test {
using generator::makeInOrder;

TEST_CASE("results are used in order, and few are made ahead") {
  const unsigned threads = GENERATE(1U, 5U);
  std::atomic<std::uint64_t> started = 0;
  std::uint64_t mostAhead = 0;
  std::vector<std::uint64_t> used;
  makeInOrder(
      200, threads,
      [&](std::uint64_t index) {
        ++started;
        if (index % 50 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
        return index;
      },
      [&](std::uint64_t index) {
        mostAhead = std::max<std::uint64_t>(mostAhead, started - used.size());
        used.push_back(index);
      });
  std::vector<std::uint64_t> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(used == expected);
  CHECK(mostAhead <= 2 * threads);
}

TEST_CASE("a failure to make or to use a result ends the work") {
  const auto failAt7 = [](std::uint64_t index) { return index == 7 ? throw InputError("number 7") : index; };
  const auto pass = [](std::uint64_t index) { return index; };
  CHECK_THROWS_WITH(makeInOrder(UINT64_MAX, 3, failAt7, pass), says("number 7"));
  CHECK_THROWS_WITH(makeInOrder(UINT64_MAX, 3, pass, failAt7), says("number 7"));
}

}  // namespace hitstream::test
