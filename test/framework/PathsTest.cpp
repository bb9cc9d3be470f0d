// Expressions, and paths in the scheduler. test_trigger.py has them in job files and outputs.

#include <atomic>
#include <random>

#include "framework/Bench.h"
#include "hitstream/framework/Menu.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

const std::vector<std::string>& pathNames() {
  static const std::vector<std::string> kNames{"A", "b-2", "nothing", "OR_"};
  return kNames;
}

/// A text with no more parentheses than it needs, and its value for each of the 16 sets of decisions.
struct Formula {
  std::string text;
  std::bitset<16> truth;
  /// Of its outermost operator: 0 for `or`, 1 for `and`, else 2.
  int binding = 2;

  std::string within(int outer) const { return binding < outer ? "(" + text + ")" : text; }
};

Formula randomFormula(std::mt19937& random, int depth) {
  const auto kind = depth == 0 ? 3 : random() % 4;
  if (kind == 3) {
    constexpr std::array kTruths{0xaaaaU, 0xccccU, 0xf0f0U, 0xff00U};
    const auto name = random() % 4;
    return {pathNames()[name], kTruths[name]};
  }
  const Formula a = randomFormula(random, depth - 1);
  if (kind == 2) return {"not " + a.within(2), ~a.truth};
  const Formula b = randomFormula(random, depth - 1);
  if (kind == 1) return {a.within(1) + " AND\t" + b.within(1), a.truth & b.truth, 1};
  return {a.text + " or " + b.text, a.truth | b.truth, 0};
}

TEST_CASE("Random expressions have the truth tables that they were built with") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Formula formula = randomFormula(random, 5);
    const Expression expression(formula.text, pathNames());
    std::bitset<16> found;
    for (unsigned bits = 0; bits < found.size(); ++bits) found[bits] = expression.holds(bits);
    INFO(formula.text);
    REQUIRE(found == formula.truth);
  }
}

TEST_CASE("An expression can be nested up to its limit, and of any length") {
  const auto nested = [](unsigned depth) {
    std::string text;
    for (unsigned i = 0; i < depth; ++i) text += "nothing or A and (";
    return text + "nothing or A and A" + std::string(depth, ')');
  };
  CHECK(Expression(nested(Expression::kMaxNesting), pathNames()).holds(1));
  CHECK_THROWS_WITH(Expression(nested(Expression::kMaxNesting + 1), pathNames()), says("nested at most 32 deep"));
  CHECK_THROWS_WITH(Expression(std::string(1'000'000, '('), pathNames()), says("column 34: "));
  std::string chain = "A";
  for (int i = 0; i < 10'000; ++i) chain += " and A";
  CHECK(Expression(chain, pathNames()).holds(1));
}

TEST_ON_EACH_PLATFORM("A filter on two paths runs once, and only selected events are downloaded", gated) {
  constexpr std::uint64_t kLast = 60;
  Bench bench(platform, 2, 3);
  bench.options.batchSize = GENERATE(1U, 4U);
  bench.insertBefore("twice", {"Filter", "filter"});
  bench.options.menu =
      std::make_shared<const Menu>(std::vector<Path>{{"All", {"filter"}}, {"Even", {"filter"}, 2}, {"Fifth", {}, 5}},
                                   Menu::Selection{"Even or Fifth and not All", ""}, std::nullopt);
  const auto isSelected = [](std::uint64_t n) { return n % 3 != 0 ? n % 2 == 0 : n % 5 == 0; };
  std::atomic<unsigned> filtered{0};
  std::atomic<unsigned> strays{0};
  bench.script.atStep = [&](const std::string& place, Step& step) {
    filtered += place == "filter.produce" ? 1 : 0;
    strays += place == "collect.acquire" && !isSelected(step.event().number) ? 1 : 0;
  };

  const Outcome outcome = bench.run(kLast);
  REQUIRE(outcome.flaws(kLast) == "");
  CHECK(outcome.rejected == numbersUpTo(kLast, std::not_fn(isSelected)));
  CHECK(filtered == kLast);
  CHECK(strays == 0);
  CHECK(outcome.result.tally.paths.together == std::vector<std::uint64_t>{40, 20, 8, 20, 20, 4, 8, 4, 12});
  CHECK(outcome.result.tally.paths.alone == std::vector<std::uint64_t>{16, 0, 4});
}

}  // namespace
}  // namespace hitstream::test
