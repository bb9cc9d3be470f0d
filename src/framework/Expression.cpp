#include "hitstream/framework/Expression.h"

#include <algorithm>
#include <array>

#include "hitstream/base/Error.h"
#include "hitstream/framework/Declarations.h"

namespace hitstream {
namespace {

bool belongsToWord(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

/// In any case. `keyword` has only small letters.
bool isKeyword(std::string_view word, std::string_view keyword) {
  return std::ranges::equal(word, keyword, [](char given, char small) { return (given | ('a' - 'A')) == small; });
}

}  // namespace

class Expression::Parser {
 public:
  Parser(std::string_view text, std::span<const std::string> names) : text_(text), names_(names) { advance(); }

  std::vector<Instruction> run() {
    alternatives(0);
    if (!token_.empty()) expected("'and' or 'or'");
    return std::move(program_);
  }

 private:
  static constexpr std::size_t kLongestShown = 80;

  void advance() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_ + token_.size()), text_.size());
    const std::string_view rest = text_.substr(at_);
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest, belongsToWord) - rest.begin());
    token_ = rest.substr(0, std::max<std::size_t>(length, 1));
    if (length != 0 || token_.empty() || token_ == "(" || token_ == ")") return;
    const bool printable = rest.front() > ' ' && rest.front() <= '~';
    fail(fmt::format("{} has no meaning; write the names of paths, 'and', 'or', 'not' and parentheses",
                     printable ? fmt::format("'{}'", token_) : "this character"));
  }

  bool takes(std::string_view keyword) {
    if (token_ != keyword && !(belongsToWord(keyword.front()) && isKeyword(token_, keyword))) return false;
    advance();
    return true;
  }

  void alternatives(unsigned depth) {
    for (conjunction(depth); takes("or"); program_.push_back({Operator::Or})) conjunction(depth);
  }

  void conjunction(unsigned depth) {
    for (operand(depth); takes("and"); program_.push_back({Operator::And})) operand(depth);
  }

  void operand(unsigned depth) {
    if (depth > kMaxNesting) fail(fmt::format("parentheses and 'not' can be nested at most {} deep", kMaxNesting));
    const std::size_t start = at_;
    if (takes("not")) {
      operand(depth + 1);
      program_.push_back({Operator::Not});
    } else if (takes("(")) {
      alternatives(depth + 1);
      if (!takes(")")) expected(fmt::format("'and', 'or', or a ')' for the '(' in column {}", start + 1));
    } else {
      name();
    }
  }

  void name() {
    if (!isName(token_)) expected("the name of a path, 'not' or '('");
    const auto found = std::ranges::find(names_, token_);
    if (found == names_.end()) {
      const std::string shown(token_.substr(0, kLongestShown));
      fail(fmt::format("there is no path '{}'{}", shown, suggestion(shown, names_)));
    }
    program_.push_back({Operator::Name, static_cast<std::uint16_t>(found - names_.begin())});
    advance();
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail(fmt::format("expected {}, but found {}", what,
                     token_.empty() ? "the end" : fmt::format("'{}'", token_.substr(0, kLongestShown))));
  }

  [[noreturn]] void fail(std::string_view cause) const { throw InputError("column {}: {}", at_ + 1, cause); }

  std::string_view text_;
  std::span<const std::string> names_;
  std::size_t at_ = 0;
  /// Empty at the end.
  std::string_view token_;
  std::vector<Instruction> program_;
};

Expression::Expression(std::string_view text, std::span<const std::string> names)
    : program_(Parser(text, names).run()) {}

bool Expression::isName(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, belongsToWord) && !isKeyword(word, "and") &&
         !isKeyword(word, "or") && !isKeyword(word, "not");
}

bool Expression::holds(const Decisions& decisions) const {
  // At each level, the left sides of an `or` and of an `and` can wait.
  std::array<bool, 2 * (kMaxNesting + 1) + 1> stack{};
  std::size_t size = 0;
  for (const auto [what, name] : program_) {
    if (what == Operator::Name) {
      stack[size++] = decisions[name];
    } else if (what == Operator::Not) {
      stack[size - 1] = !stack[size - 1];
    } else {
      const bool right = stack[--size];
      stack[size - 1] = what == Operator::And ? stack[size - 1] && right : stack[size - 1] || right;
    }
  }
  return stack[0];
}

}  // namespace hitstream
