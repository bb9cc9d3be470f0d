#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hitstream/framework/Event.h"

namespace hitstream {

/// Names of paths, joined by `and`, `or`, `not` and parentheses. `not` binds most tightly, and `or` least.
class Expression {
 public:
  /// Of parentheses and `not` together.
  static constexpr unsigned kMaxNesting = 32;

  /// There are at most kMaxPaths `names`. Throws InputError, which starts with the column, from 1.
  Expression(std::string_view text, std::span<const std::string> names);

  /// Bit i stands for names[i].
  bool holds(const Decisions& decisions) const;

  /// Whether an expression can refer to this.
  static bool isName(std::string_view word);

 private:
  class Parser;
  enum class Operator : std::uint8_t { Name, Not, And, Or };

  struct Instruction {
    Operator what;
    std::uint16_t name = 0;
  };

  /// In postfix order.
  std::vector<Instruction> program_;
};

}  // namespace hitstream
