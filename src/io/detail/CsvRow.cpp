#include "hitstream/io/detail/CsvRow.h"

#include <array>
#include <boost/spirit/home/x3.hpp>

namespace hitstream::detail {

std::string_view trimmed(std::string_view text) {
  using namespace std::string_view_literals;
  constexpr std::array kBlanks{" "sv, "\t"sv, "\u00a0"sv, "\ufeff"sv};
  const auto isPlain = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (isPlain(text.front()) && isPlain(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : kBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

CsvRow::State CsvRow::start(std::string_view line, char separator) {
  separator_ = separator;
  inQuotes_ = false;
  text_.clear();
  ends_.clear();
  return add(line);
}

CsvRow::State CsvRow::add(std::string_view line) {
  namespace x3 = boost::spirit::x3;
  const auto kept = [this](const auto& part) {
    return x3::raw[part][([this](auto& match) { text_.append(x3::_attr(match).begin(), x3::_attr(match).end()); })];
  };
  const auto quote = x3::lit('"');
  const auto blanks = *((x3::lit(' ') | '\t') - separator_);
  const auto quotedText = *(kept(+~x3::char_('"')) | (quote >> kept(quote)));
  // A quote within it, as in 5" pipe, is only a character.
  const auto plainText = blanks >> kept(+~x3::char_(separator_));

  const char* at = line.data();
  const char* const end = at + line.size();
  const auto take = [&](const auto& grammar) { return x3::parse(at, end, grammar); };
  do {
    if (inQuotes_ || take(blanks >> quote)) {
      inQuotes_ = !take(quotedText) || !take(quote);
      if (inQuotes_) {
        text_ += '\n';
        return State::InQuotes;
      }
    } else if (!take(plainText) && separator_ == ' ' && take(blanks >> &x3::lit(' '))) {
      continue;
    }
    take(blanks);
    ends_.push_back(text_.size());
  } while (take(x3::lit(separator_)));
  if (at != end) return State::TextAfterQuote;

  cells.resize(ends_.size());
  for (std::size_t i = 0, begin = 0; i < ends_.size(); begin = ends_[i++]) {
    cells[i] = trimmed({text_.data() + begin, ends_[i] - begin});
  }
  return State::Whole;
}

}  // namespace hitstream::detail
