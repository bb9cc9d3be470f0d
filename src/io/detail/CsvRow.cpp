#include "hitstream/io/detail/CsvRow.h"

#include <csv.h>

#include <array>

namespace hitstream::detail {
namespace {

constexpr unsigned char kLenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;
/// Otherwise text after a closing quote would open the cell again, and swallow the rows below.
constexpr unsigned char kStrict = kLenient | CSV_STRICT;

}  // namespace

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

CsvRow::CsvRow() : parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), kStrict);
  csv_set_blk_size(parser_.get(), 1U << 14);
}

CsvRow::~CsvRow() { csv_free(parser_.get()); }

CsvRow::State CsvRow::start(std::string_view line, char separator) {
  if (!whole_) csv_fini(parser_.get(), nullptr, nullptr, nullptr);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
  spaced_ = separator == ' ';
  whole_ = false;
  text_.clear();
  ends_.clear();
  return add(line);
}

CsvRow::State CsvRow::add(std::string_view line) {
  if (!feed(line) || !feed("\n")) return State::TextAfterQuote;
  if (!whole_) return State::InQuotes;
  // A last cell that is empty leaves only a space behind.
  if (ends_.empty() || (spaced_ && line.substr(0, line.find_last_not_of('\t') + 1).ends_with(' ')))
    ends_.push_back(text_.size());
  cells.resize(ends_.size());
  for (std::size_t i = 0, begin = 0; i < ends_.size(); begin = ends_[i++]) {
    cells[i] = trimmed({text_.data() + begin, ends_[i] - begin});
  }
  return State::Whole;
}

bool CsvRow::feed(std::string_view text) {
  const auto parse = [this](std::string_view part) {
    const auto onEnd = [](int /*end*/, void* self) { static_cast<CsvRow*>(self)->whole_ = true; };
    return part.empty() ? 0 : csv_parse(parser_.get(), part.data(), part.size(), onCell, onEnd, this);
  };
  for (text.remove_prefix(parse(text)); !text.empty(); text.remove_prefix(parse(text))) {
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_->quoted != 0) return false;
    // A quote within a plain cell, as in 5" pipe, is only a character.
    csv_set_opts(parser_.get(), kLenient);
    text.remove_prefix(parse(text.substr(0, 1)));
    csv_set_opts(parser_.get(), kStrict);
  }
  return true;
}

void CsvRow::onCell(void* text, std::size_t size, void* self) {
  CsvRow& row = *static_cast<CsvRow*>(self);
  if (text == nullptr && row.spaced_) return;
  if (text != nullptr) row.text_.append(static_cast<const char*>(text), size);
  row.ends_.push_back(row.text_.size());
}

}  // namespace hitstream::detail
