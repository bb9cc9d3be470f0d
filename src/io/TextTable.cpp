#include "hitstream/io/TextTable.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "hitstream/base/Error.h"

namespace hitstream {
namespace {
using namespace std::string_view_literals;
using detail::trimmed;
using RowState = detail::CsvRow::State;

constexpr std::string_view kSeparators = ",;\t| ";
constexpr std::size_t kMostTitleLines = 1000;
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kNarrowSpace = "\u202f";
constexpr std::string_view kMinusSign = "\u2212";
constexpr char kComment = '#';

bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// A short form of a cell that is safe to print.
std::string printable(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  std::string result;
  for (const char c : text.substr(0, kLongest)) result += c >= ' ' && c <= '~' ? c : '?';
  return text.size() > kLongest ? result + "..." : result;
}

/// In lower case, and without what only joins words or marks a comment.
std::string simplified(std::string_view text) {
  std::string result;
  for (const char c : trimmed(text)) {
    if (" _-#^"sv.find(c) != std::string_view::npos) continue;
    result += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

std::string nameOf(std::string_view heading) { return simplified(heading.substr(0, heading.find_first_of("(["))); }

std::string unitOf(std::string_view heading) {
  const std::size_t open = heading.find_first_of("([");
  if (open == std::string_view::npos) return "";
  return simplified(heading.substr(open + 1, heading.find_first_of(")]", open) - open - 1));
}

std::vector<std::string_view> missingFrom(const std::vector<std::string>& keys,
                                          std::span<const TextTable::Column> columns) {
  std::vector<std::string_view> missing;
  for (const TextTable::Column& column : columns) {
    if (column.required && std::ranges::count(keys, nameOf(column.name)) == 0) missing.push_back(column.name);
  }
  return missing;
}

/// NumPy writes its header as a comment.
std::string_view uncommented(std::string_view line) { return line.starts_with(kComment) ? line.substr(1) : line; }

bool looksLikeNumber(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
}

void replaceAll(std::string& text, std::string_view from, char to) {
  std::size_t size = 0;
  for (std::size_t i = 0; i < text.size();) {
    const bool found = std::string_view(text).substr(i).starts_with(from);
    text[size++] = found ? to : text[i];
    i += found ? from.size() : 1;
  }
  text.resize(size);
}

template <class T>
bool parse(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end();
}

/// The sign between the groups of a number such as 12,345,678, or zero if it has another form.
char groupingSign(std::string_view text) {
  constexpr std::size_t kGroup = 3;
  if (text.starts_with('-')) text.remove_prefix(1);
  const auto lead = static_cast<std::size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
  if (lead == 0 || lead > kGroup || lead == text.size() || text.front() == '0') return 0;
  const char sign = text[lead];
  if (".,' "sv.find(sign) == std::string_view::npos) return 0;
  for (text.remove_prefix(lead); text.starts_with(sign); text.remove_prefix(1 + kGroup)) {
    if (text.size() <= kGroup || !std::ranges::all_of(text.substr(1, kGroup), isDigit)) return 0;
  }
  return text.empty() || text.front() == '.' || text.front() == ',' ? sign : '\0';
}

}  // namespace

TextTable::TextTable(std::string name, ByteSource source, std::span<const Column> columns)
    : lines_(std::move(name), std::move(source)),
      columns_(columns.begin(), columns.end()),
      required_(std::ranges::count_if(columns, &Column::required)) {
  tryHeader(findHeader());
  useHeader();
  refuseRowsAbove();
}

TextTable::TextTable(std::string name, std::span<const std::byte> bytes, std::span<const Column> columns)
    : TextTable(std::move(name), gunzipped(bytesOf(bytes)), columns) {}

TextTable::TextTable(const std::filesystem::path& path, std::span<const Column> columns)
    : TextTable(path.string(), openBytes(path.string()), columns) {}

std::string TextTable::place() const { return fmt::format("{}, line {}", lines_.name(), at_.line); }

void TextTable::failCell(std::size_t column, std::string_view fault) const {
  fail(fmt::format("{} is '{}', which {}", printable(columns_[column].name), printable(text(column)), fault));
}

std::vector<std::string_view> TextTable::tryHeader(std::string_view line) {
  std::vector<std::string_view> fewestMissing = missingFrom({}, columns_);
  if (required_ == 0) fewestMissing.emplace_back("names");
  // A single heading shows no separator, and so is tried last.
  for (const std::size_t least : {2, 1}) {
    for (const char separator : kSeparators) {
      if (row_.start(uncommented(line), separator) != RowState::Whole || row_.cells.size() < least) continue;
      keys_.resize(row_.cells.size());
      std::ranges::transform(row_.cells, keys_.begin(), nameOf);
      if (std::ranges::all_of(keys_, &std::string::empty)) continue;
      auto missing = missingFrom(keys_, columns_);
      if (missing.empty()) {
        separator_ = separator;
        return missing;
      }
      if (missing.size() < fewestMissing.size()) fewestMissing = std::move(missing);
    }
  }
  return fewestMissing;
}

bool TextTable::looksLikeData(std::string_view line) {
  std::string unquoted(line);
  std::erase(unquoted, '"');
  return std::ranges::any_of(kSeparators, [&](char separator) {
    return (row_.start(line, separator) == RowState::Whole || row_.start(unquoted, separator) == RowState::Whole) &&
           2 * std::ranges::count_if(row_.cells, looksLikeNumber) > required_;
  });
}

std::string TextTable::findHeader() {
  if (!lines_.next()) throw InputError("{} is empty", lines_.name());
  lines_.hold();
  std::string header;
  std::vector<std::string_view> fewestMissing{"names"};
  std::size_t nearestLine = 0;
  // A title may name the columns too, so the search goes on until the data.
  do {
    const std::string_view line = lines_.text();
    if (!header.empty() && looksLikeData(line)) break;
    const bool mayBeComment = required_ != 0 && (header.empty() || header.starts_with(kComment));
    if (line.starts_with(kComment) && !mayBeComment) continue;
    const auto missing = tryHeader(line);
    if (missing.empty()) {
      header = line;
      at_.line = headerLine_ = lines_.number();
      if (required_ == 0) break;
    } else if (nearestLine == 0 || missing.size() < fewestMissing.size()) {
      nearestLine = lines_.number();
      fewestMissing = missing;
    }
  } while (lines_.number() < kMostTitleLines && lines_.heldBytes() <= TextLines::kLongestLine && lines_.next());
  lines_.goBack();
  if (!header.empty()) return header;
  if (required_ == 0) throw InputError("{} has no header", lines_.name());
  std::string names;
  for (const std::string_view name : fewestMissing) names.append(names.empty() ? "" : ", ").append(name);
  failAt(nearestLine,
         fmt::format("expected a header, but it lacks the column{} {}", fewestMissing.size() == 1 ? "" : "s", names));
}

void TextTable::useHeader() {
  while (row_.cells.back().empty()) row_.cells.pop_back();
  headings_.assign(row_.cells.begin(), row_.cells.end());
  keys_.resize(headings_.size());
  std::vector<std::string> wanted(columns_.size());
  std::ranges::transform(columns_, wanted.begin(), nameOf, &Column::name);
  places_.assign(wanted.size(), kAbsent);
  for (std::size_t place = 0; place < headings_.size(); ++place) {
    const auto column = static_cast<std::size_t>(std::ranges::find(wanted, keys_[place]) - wanted.begin());
    if (column == wanted.size()) {
      if (!headings_[place].empty()) otherHeadings_.push_back(printable(headings_[place]));
      columnAt_.push_back(columns_.size());
      columns_.push_back({headings_[place], false});
      places_.push_back(place);
      continue;
    }
    if (hasColumn(column)) {
      fail(fmt::format("columns {} and {} are both {}", places_[column] + 1, place + 1, columns_[column].name));
    }
    columnAt_.push_back(column);
    places_[column] = place;
    checkUnit(columns_[column], unitOf(headings_[place]));
  }
}

std::optional<std::size_t> TextTable::find(std::string_view name) const {
  const auto first = std::ranges::find(keys_, nameOf(name));
  if (first == keys_.end()) return std::nullopt;
  if (const auto second = std::find(first + 1, keys_.end(), *first); second != keys_.end()) {
    failAt(headerLine_,
           fmt::format("columns {} and {} are both {}", first - keys_.begin() + 1, second - keys_.begin() + 1, name));
  }
  return columnAt(static_cast<std::size_t>(first - keys_.begin()));
}

void TextTable::checkUnit(const Column& column, std::string unit) const {
  replaceAll(unit, "\u00b2", '2');
  if (column.unit.empty() || unit.empty() || unit == simplified(column.unit)) return;
  fail(fmt::format("the unit of {} is given as '{}', but must be {}", column.name, printable(unit), column.unit));
}

bool TextTable::givesUnits() const {
  if (required_ == 0) return false;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].required && std::ranges::any_of(text(column), isDigit)) return false;
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    checkUnit(columns_[column], nameOf(text(column)) + unitOf(text(column)));
  }
  return true;
}

void TextTable::refuseRowsAbove() {
  while (lines_.next() && lines_.number() < headerLine_) {
    bool isData = required_ != 0 && row_.start(lines_.text(), separator_) == RowState::Whole;
    for (std::size_t column = 0; column < columns_.size() && isData; ++column) {
      if (columns_[column].required) isData = places_[column] < row_.cells.size() && looksLikeNumber(text(column));
    }
    if (isData)
      failAt(lines_.number(), fmt::format("a row of numbers above the header, which is in line {}", at_.line));
  }
}

bool TextTable::repeatsHeader() const {
  const auto& cells = row_.cells;
  if (cells.size() < keys_.size() || (!cells[0].empty() && isDigit(cells[0][0]))) return false;
  return std::equal(keys_.begin(), keys_.end(), cells.begin(),
                    [](const std::string& key, std::string_view cell) { return key == nameOf(cell); });
}

bool TextTable::takeRow() {
  lines_.hold();
  RowState state = row_.start(lines_.text(), separator_);
  while (state == RowState::InQuotes && lines_.heldBytes() <= TextLines::kLongestLine && lines_.next()) {
    state = row_.add(lines_.text());
  }
  if (state != RowState::Whole) return false;
  while (row_.cells.size() > keys_.size() && row_.cells.back().empty()) row_.cells.pop_back();
  return true;
}

bool TextTable::takeUnlessComment() {
  if (row_.start(uncommented(lines_.text()), separator_) == RowState::Whole && repeatsHeader()) return false;
  // A spreadsheet fills up a comment with empty cells.
  if (takeRow() && row_.cells.size() == keys_.size() &&
      !std::all_of(row_.cells.begin() + 1, row_.cells.end(), [](std::string_view cell) { return cell.empty(); })) {
    return true;
  }
  lines_.goBack();
  lines_.next();
  return false;
}

bool TextTable::next() {
  for (lines_.release(); lines_.next(); lines_.release()) {
    at_.line = lines_.number();
    if (lines_.text().starts_with(kComment)) {
      if (!takeUnlessComment()) continue;
    } else if (!takeRow()) {
      fail("a quote is not closed, or has text after it");
    }
    const auto& cells = row_.cells;
    if (std::ranges::all_of(cells, &std::string_view::empty) || repeatsHeader()) continue;
    if (cells.size() == keys_.size()) {
      if (std::exchange(followsHeader_, false) && givesUnits()) continue;
      return true;
    }
    const bool commas = separator_ == ',' && cells.size() > keys_.size();
    fail(fmt::format("{} fields, where the header has {}{}{}", cells.size(), keys_.size(),
                     commas ? "; decimal commas need quotes, or semicolons between the fields" : "",
                     cells.size() < keys_.size() && !isEnded() ? "; the file may have been cut short" : ""));
  }
  return false;
}

void TextTable::skipTo(const Bookmark& row) {
  lines_.release();
  while (lines_.number() + 1 < row.line && lines_.next()) {
  }
  at_ = row;
  followsHeader_ = false;
}

void TextTable::loadNumber(std::size_t column) {
  if (!hasValue(column)) fail(fmt::format("{} is empty", printable(columns_[column].name)));
  number_ = text(column);
  if (std::ranges::any_of(number_, [](char c) { return static_cast<unsigned char>(c) >= 0x80; })) {
    replaceAll(number_, kMinusSign, '-');
    replaceAll(number_, kNoBreakSpace, ' ');
    replaceAll(number_, kNarrowSpace, ' ');
  }
  if (number_.starts_with('+') && !number_.starts_with("+-")) number_.erase(0, 1);
}

template <class T>
T TextTable::readReal(std::size_t column, Reals reals) {
  T value = 0;
  if (at_.decimalMark != '.' || !parse(text(column), value)) {
    loadNumber(column);
    const auto mark = std::ranges::find_if(number_, [](char c) { return c == '.' || c == ','; });
    if (mark != number_.end()) {
      noteDecimalMark(column, *mark);
      *mark = '.';
    }
    if (!parse(number_, value)) {
      // Too small for the type is zero.
      long double wide = 0;
      if (!parse(number_, wide)) failCell(column, "is not a number");
      if (std::abs(wide) >= 1) failCell(column, "is not a finite number");
      value = 0;
    }
  }
  if (reals == Reals::Finite && !std::isfinite(value)) failCell(column, "is not a finite number");
  return value;
}

float TextTable::real(std::size_t column, Reals reals) { return readReal<float>(column, reals); }
double TextTable::real64(std::size_t column, Reals reals) { return readReal<double>(column, reals); }

void TextTable::noteDecimalMark(std::size_t column, char mark) {
  if (at_.decimalMark == 0) {
    at_.decimalMark = mark;
    at_.decimalMarkLine = at_.line;
  }
  if (mark == at_.decimalMark) return;
  // A spreadsheet with decimal commas takes 1.5e-07 for text, and saves it as it was.
  at_.marksAreMixed = true;
  if (groupingSign(number_) == 0) return;
  failCell(column,
           fmt::format("is ambiguous: line {} has '{}' as its decimal mark", at_.decimalMarkLine, at_.decimalMark));
}

void TextTable::removeGrouping(std::size_t column) {
  const char sign = groupingSign(number_);
  if ((sign == '.' || sign == ',') && (at_.decimalMark == 0 || at_.marksAreMixed)) {
    failCell(column, fmt::format("is ambiguous: '{}' may mark decimals or thousands; leave it out", sign));
  }
  if (sign != at_.decimalMark) std::erase(number_, sign);
}

template <class T>
T TextTable::readInteger(std::size_t column, T low, T high) {
  const auto failRange = [&] { failCell(column, fmt::format("is not from {} to {}", low, high)); };
  T value = 0;
  if (!parse(text(column), value)) {
    loadNumber(column);
    removeGrouping(column);
    std::ranges::replace(number_, ',', '.');
    const std::size_t last = number_.find_last_not_of('0');
    const bool endsInZeros = last != std::string::npos && number_[last] == '.';
    if (!parse(std::string_view(number_).substr(0, endsInZeros ? last : number_.size()), value)) {
      double wide = 0;
      if (!parse(number_, wide) || wide != std::trunc(wide)) failCell(column, "is not a whole number");
      if (wide < static_cast<double>(low) || wide > static_cast<double>(high)) failRange();
      if (std::abs(wide) >= 0x1p53) failCell(column, "is too large, or may have been rounded; write all its digits");
      value = static_cast<T>(wide);
    }
  }
  if (value < low || value > high) failRange();
  return value;
}

std::int64_t TextTable::integer(std::size_t column, std::int64_t low, std::int64_t high) {
  return readInteger(column, low, high);
}

std::uint64_t TextTable::unsignedInteger(std::size_t column) {
  return readInteger<std::uint64_t>(column, 0, std::numeric_limits<std::uint64_t>::max());
}

}  // namespace hitstream
