// The expression of `select`.

#include "hitstream/framework/Expression.h"

#include "fuzz/Fuzz.h"

namespace hitstream::test {

HITSTREAM_FUZZER(input) {
  const std::vector<std::string> names{"A", "B", "C"};
  const Expression expression(input, names);
  // It has passed, so only the limit on nesting can refuse this.
  const Expression opposite(fmt::format("not ({})", input), names);
  for (unsigned bits = 0; bits < 1U << names.size(); ++bits) {
    require(expression.holds(bits) != opposite.holds(bits), "'not' turns every expression round");
  }
}

}  // namespace hitstream::test
