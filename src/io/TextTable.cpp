#include "hitstream/io/TextTable.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "hitstream/base/Error.h"

namespace hitstream {
namespace {
using namespace std::string_view_literals;

constexpr std::string_view kSeparators = ",;\t| ";
constexpr std::size_t kMostTitleLines = 1000;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
constexpr std::string_view kNarrowSpace = "\xe2\x80\xaf";
constexpr std::string_view kMinusSign = "\xe2\x88\x92";
constexpr char kComment = '#';

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLineEnd(char c) { return c == '\n' || c == '\r'; }

std::string_view trimmed(std::string_view text) {
  // Joined files have byte-order marks inside them.
  constexpr std::array kBlanks{" "sv, "\t"sv, kNoBreakSpace, kByteOrderMark};
  if (!text.empty() && (isDigit(text.front()) || text.front() == '-') && isDigit(text.back())) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : kBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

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

std::vector<std::string_view> missingFrom(const std::vector<std::string>& headings,
                                          std::span<const TextTable::Column> columns) {
  std::vector<std::string_view> missing;
  for (const TextTable::Column& column : columns) {
    if (column.required && std::ranges::count(headings, nameOf(column.name)) == 0) missing.push_back(column.name);
  }
  return missing;
}

std::string_view takeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

std::size_t lineEndsIn(std::string_view text) {
  std::size_t ends = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    ends += isLineEnd(text[i]) && !text.substr(i).starts_with("\r\n") ? 1 : 0;
  return ends;
}

/// Takes a quoted cell. False if the quote is not closed.
bool takeQuoted(std::string_view& text, std::string_view& cell) {
  text.remove_prefix(1);
  std::size_t end = text.find('"');
  while (end != std::string_view::npos && text.substr(end).starts_with("\"\"")) end = text.find('"', end + 2);
  if (end == std::string_view::npos) return false;
  cell = text.substr(0, end);
  text.remove_prefix(end + 1);
  return true;
}

/// Takes one row from `text`, and returns the number of its lines; 0 if its quotes do not pair up. A run of spaces is
/// one separator.
std::size_t takeRow(std::string_view& text, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  std::size_t lines = 1;
  while (true) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    std::string_view quoted;
    const bool isQuoted = text.starts_with('"');
    if (isQuoted && !takeQuoted(text, quoted)) return 0;
    lines += lineEndsIn(quoted);
    std::size_t end = 0;
    while (end < text.size() && text[end] != separator && !isLineEnd(text[end])) ++end;
    const std::string_view plain = trimmed(text.substr(0, end));
    if (isQuoted && !plain.empty()) return 0;
    cells.push_back(isQuoted ? trimmed(quoted) : plain);
    text.remove_prefix(end);
    if (!text.starts_with(separator)) break;
    text.remove_prefix(1);
  }
  takeLine(text);
  return lines;
}

/// NumPy writes its header as a comment.
std::string_view uncommented(std::string_view line) { return line.starts_with(kComment) ? line.substr(1) : line; }

bool looksLikeNumber(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
}

/// Whether, with any separator, the line has numbers for most of the required columns. A faulty row counts too.
bool looksLikeData(std::string_view line, std::span<const TextTable::Column> columns) {
  const auto required = std::ranges::count_if(columns, &TextTable::Column::required);
  std::vector<std::string_view> cells;
  return std::ranges::any_of(kSeparators, [&](char separator) {
    std::string_view row = line;
    takeRow(row, separator, cells);
    return 2 * std::ranges::count_if(cells, looksLikeNumber) > required;
  });
}

/// Headings and numbers are ASCII, but for a few signs and spaces.
std::string fromUtf16(std::string_view bytes, bool bigEndian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned high = static_cast<unsigned char>(bytes[bigEndian ? i : i + 1]);
    const unsigned code = high << 8 | static_cast<unsigned char>(bytes[bigEndian ? i + 1 : i]);
    const auto continuation = [&](unsigned shift) { return static_cast<char>(0x80 | (code >> shift & 0x3f)); };
    if (code < 0x80) {
      text += static_cast<char>(code);
    } else if (code < 0x800) {
      text += {static_cast<char>(0xc0 | code >> 6), continuation(0)};
    } else {
      text += {static_cast<char>(0xe0 | code >> 12), continuation(6), continuation(0)};
    }
  }
  return text;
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

TextTable::TextTable(std::string name, std::span<const std::byte> bytes, std::span<const Column> columns)
    : name_(std::move(name)), columns_(columns), rest_(reinterpret_cast<const char*>(bytes.data()), bytes.size()) {
  decode();
  findHeader();
}

void TextTable::failAt(std::size_t line, std::string_view cause) const {
  throw InputError("{}, line {}: {}", name_, line, cause);
}

void TextTable::failCell(std::size_t column, std::string_view fault) const {
  fail(fmt::format("{} is '{}', which {}", columns_[column].name, printable(cells_[places_[column]]), fault));
}

void TextTable::decode() {
  if (rest_.starts_with("\x1f\x8b")) throw InputError("{} is compressed; unpack it with gunzip", name_);
  if (rest_.starts_with("PK\x03\x04")) throw InputError("{} is a workbook or an archive; save it as CSV", name_);
  if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
    decoded_ = fromUtf16(rest_, rest_.front() == '\xfe');
    rest_ = decoded_;
  }
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  // The end-of-file mark of DOS.
  if (rest_.ends_with('\x1a')) rest_.remove_suffix(1);
  if (const std::size_t zero = rest_.find('\0'); zero != std::string_view::npos) {
    failAt(lineEndsIn(rest_.substr(0, zero)) + 1, "a zero byte; this is not a text file, or UTF-16 without its mark");
  }
  if (rest_.empty()) throw InputError("{} is empty", name_);
}

std::vector<std::string_view> TextTable::tryHeader(std::string_view line) {
  std::vector<std::string_view> fewestMissing = missingFrom({}, columns_);
  for (const char separator : kSeparators) {
    std::string_view row = uncommented(line);
    if (takeRow(row, separator, cells_) == 0) continue;
    headings_.resize(cells_.size());
    std::ranges::transform(cells_, headings_.begin(), nameOf);
    auto missing = missingFrom(headings_, columns_);
    if (missing.empty()) {
      separator_ = separator;
      return missing;
    }
    if (missing.size() < fewestMissing.size()) fewestMissing = std::move(missing);
  }
  return fewestMissing;
}

std::string_view TextTable::lastHeader(std::string_view header) {
  std::string_view below = rest_;
  for (std::size_t number = nextLine_; !below.empty() && number <= kMostTitleLines; ++number) {
    const std::string_view line = takeLine(below);
    if (looksLikeData(line, columns_)) break;
    const bool isRemark = line.starts_with(kComment) && !header.starts_with(kComment);
    if (isRemark || !tryHeader(line).empty()) continue;
    header = line;
    rest_ = below;
    line_ = number;
    nextLine_ = number + 1;
  }
  return header;
}

void TextTable::findHeader() {
  const std::string_view text = rest_;
  std::vector<std::string_view> fewestMissing;
  std::size_t nearestLine = 0;
  while (!rest_.empty() && nextLine_ <= kMostTitleLines) {
    const std::string_view line = takeLine(rest_);
    line_ = nextLine_++;
    const auto missing = tryHeader(line);
    if (missing.empty()) {
      const std::string_view header = lastHeader(line);
      tryHeader(header);
      useHeader();
      refuseRowsAbove(text.substr(0, static_cast<std::size_t>(header.data() - text.data())));
      return;
    }
    if (nearestLine == 0 || missing.size() < fewestMissing.size()) {
      nearestLine = line_;
      fewestMissing = missing;
    }
  }
  std::string names;
  for (const std::string_view name : fewestMissing) names.append(names.empty() ? "" : ", ").append(name);
  failAt(nearestLine,
         fmt::format("expected a header, but it lacks the column{} {}", fewestMissing.size() == 1 ? "" : "s", names));
}

void TextTable::useHeader() {
  while (cells_.back().empty()) cells_.pop_back();
  headings_.resize(cells_.size());
  places_.assign(columns_.size(), kAbsent);
  for (std::size_t place = 0; place < headings_.size(); ++place) {
    const auto column = std::ranges::find(columns_, headings_[place], [](const Column& c) { return nameOf(c.name); });
    if (column == columns_.end()) {
      if (!cells_[place].empty()) otherHeadings_.push_back(printable(cells_[place]));
      continue;
    }
    std::size_t& known = places_[static_cast<std::size_t>(column - columns_.begin())];
    if (known != kAbsent) fail(fmt::format("columns {} and {} are both {}", known + 1, place + 1, column->name));
    known = place;
    checkUnit(*column, unitOf(cells_[place]));
  }
}

void TextTable::checkUnit(const Column& column, std::string unit) const {
  replaceAll(unit, "\xc2\xb2", '2');
  if (column.unit.empty() || unit.empty() || unit == simplified(column.unit)) return;
  fail(fmt::format("the unit of {} is given as '{}', but must be {}", column.name, printable(unit), column.unit));
}

bool TextTable::givesUnits() const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].required && std::ranges::any_of(cells_[places_[column]], isDigit)) return false;
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (!hasColumn(column)) continue;
    const std::string_view cell = cells_[places_[column]];
    checkUnit(columns_[column], nameOf(cell) + unitOf(cell));
  }
  return true;
}

void TextTable::refuseRowsAbove(std::string_view title) {
  for (std::size_t line = 1; !title.empty(); ++line) {
    std::string_view row = takeLine(title);
    if (takeRow(row, separator_, cells_) == 0) continue;
    bool isData = true;
    for (std::size_t column = 0; column < columns_.size() && isData; ++column) {
      if (!columns_[column].required) continue;
      isData = places_[column] < cells_.size() && looksLikeNumber(cells_[places_[column]]);
    }
    if (isData) failAt(line, fmt::format("a row of numbers above the header, which is in line {}", line_));
  }
}

bool TextTable::repeatsHeader() const {
  if (cells_.size() < headings_.size() || (!cells_[0].empty() && isDigit(cells_[0][0]))) return false;
  return std::equal(headings_.begin(), headings_.end(), cells_.begin(),
                    [](const std::string& heading, std::string_view cell) { return heading == nameOf(cell); });
}

bool TextTable::atComment() {
  if (!rest_.starts_with(kComment)) return false;
  std::string_view row = uncommented(rest_);
  if (takeRow(row, separator_, cells_) != 0 && repeatsHeader()) return true;
  row = rest_;
  if (takeRow(row, separator_, cells_) == 0) return true;
  while (cells_.size() > headings_.size() && cells_.back().empty()) cells_.pop_back();
  // A spreadsheet fills up a comment with empty cells.
  return cells_.size() != headings_.size() ||
         std::all_of(cells_.begin() + 1, cells_.end(), [](std::string_view cell) { return cell.empty(); });
}

bool TextTable::next() {
  while (!rest_.empty()) {
    line_ = nextLine_;
    if (atComment()) {
      takeLine(rest_);
      ++nextLine_;
      continue;
    }
    const std::size_t lines = takeRow(rest_, separator_, cells_);
    if (lines == 0) fail("a quote is not closed, or has text after it");
    nextLine_ += lines;
    if (std::ranges::all_of(cells_, &std::string_view::empty) || repeatsHeader()) continue;
    while (cells_.size() > headings_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == headings_.size()) {
      if (std::exchange(followsHeader_, false) && givesUnits()) continue;
      return true;
    }
    const bool commas = separator_ == ',' && cells_.size() > headings_.size();
    fail(fmt::format("{} fields, where the header has {}{}", cells_.size(), headings_.size(),
                     commas ? "; decimal commas need quotes, or semicolons between the fields" : ""));
  }
  return false;
}

void TextTable::loadNumber(std::size_t column) {
  if (!hasValue(column)) fail(fmt::format("{} is empty", columns_[column].name));
  number_ = cells_[places_[column]];
  if (std::ranges::any_of(number_, [](char c) { return static_cast<unsigned char>(c) >= 0x80; })) {
    replaceAll(number_, kMinusSign, '-');
    replaceAll(number_, kNoBreakSpace, ' ');
    replaceAll(number_, kNarrowSpace, ' ');
  }
  if (number_.starts_with('+') && !number_.starts_with("+-")) number_.erase(0, 1);
}

float TextTable::real(std::size_t column) {
  loadNumber(column);
  const auto mark = std::ranges::find_if(number_, [](char c) { return c == '.' || c == ','; });
  if (mark != number_.end()) {
    noteDecimalMark(column, *mark);
    *mark = '.';
  }
  float value = 0;
  if (!parse(number_, value)) {
    // Too small for a float is zero.
    double wide = 0;
    if (!parse(number_, wide)) failCell(column, "is not a number");
    value = std::abs(wide) < 1 ? 0 : std::numeric_limits<float>::infinity();
  }
  if (!std::isfinite(value)) failCell(column, "is not a finite number");
  return value;
}

void TextTable::noteDecimalMark(std::size_t column, char mark) {
  if (decimalMark_ == 0) {
    decimalMark_ = mark;
    decimalMarkLine_ = line_;
  }
  if (mark == decimalMark_) return;
  // A spreadsheet with decimal commas takes 1.5e-07 for text, and saves it as it was.
  marksAreMixed_ = true;
  if (groupingSign(number_) == 0) return;
  failCell(column, fmt::format("is ambiguous: line {} has '{}' as its decimal mark", decimalMarkLine_, decimalMark_));
}

void TextTable::removeGrouping(std::size_t column) {
  const char sign = groupingSign(number_);
  if ((sign == '.' || sign == ',') && (decimalMark_ == 0 || marksAreMixed_)) {
    failCell(column, fmt::format("is ambiguous: '{}' may mark decimals or thousands; leave it out", sign));
  }
  if (sign != decimalMark_) std::erase(number_, sign);
}

std::int64_t TextTable::integer(std::size_t column, std::int64_t low, std::int64_t high) {
  loadNumber(column);
  removeGrouping(column);
  std::ranges::replace(number_, ',', '.');
  double value = 0;
  if (!parse(number_, value) || value != std::trunc(value)) failCell(column, "is not a whole number");
  if (value < static_cast<double>(low) || value > static_cast<double>(high)) {
    failCell(column, fmt::format("is not from {} to {}", low, high));
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace hitstream
