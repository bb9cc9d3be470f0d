#include "hitstream/phase1/HitTable.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "hitstream/base/Error.h"
#include "hitstream/phase1/Topology.h"
#include "hitstream/tracker/HitLabels.h"

namespace hitstream::pixel {

const std::array<HitTable::ColumnInfo, HitTable::LayerId + 1> HitTable::kColumns{{
    {{"event", true}, 0, kLargestNumber},
    {{"module", true}, 0, kModules - 1},
    {{"x", true, "cm"}},
    {{"y", true, "cm"}},
    {{"z", true, "cm"}},
    {{"hit", false}, 0, kLargestNumber},
    {{"x_local", false, "cm"}},
    {{"y_local", false, "cm"}},
    {{"x_local_var", false, "cm^2"}},
    {{"y_local_var", false, "cm^2"}},
    {{"iphi", false}, INT16_MIN, INT16_MAX},
    {{"charge", false}, 0, UINT32_MAX},
    {{"size_x", false}, INT16_MIN, INT16_MAX},
    {{"size_y", false}, INT16_MIN, INT16_MAX},
    {{"layer", false}, INT32_MIN, INT32_MAX},
    {{"volume_id", false}, INT32_MIN, INT32_MAX},
    {{"layer_id", false}, INT32_MIN, INT32_MAX},
}};

void HitTable::failAt(std::size_t line, std::string_view cause) const {
  throw InputError("{}, {}: {}", name(), rowName(line), cause);
}

bool HitTable::hasIds() const { return !passed_.empty() && passed_.front().name == HitLabels::kId; }

HitTable::Column HitTable::locator(bool hasModule, bool hasPlace, bool hasId) const {
  if (form_.detector == nullptr) return Module;
  const bool hasModules = form_.detector->layers.front().modules != 0;
  if (hasModule && hasModules) return Module;
  if (hasId && (form_.detector->hasVolumes() || !hasPlace)) return LayerId;
  if (hasPlace) return LayerPlace;
  throw InputError("{}: the hits need {}the column layer, or both volume_id and layer_id{}", name(),
                   hasModules ? "the column module, " : "",
                   hasModule ? fmt::format(", since the detector {} lists no modules", form_.detector->name) : "");
}

bool HitTable::isRead(Column column, Column locator) {
  if (column == Volume) return locator == LayerId;
  return column == locator || (column != Module && column < LayerPlace);
}

bool HitTable::isPassed(Column column, Column locator) { return column >= LayerPlace || !isRead(column, locator); }

bool HitTable::pass(std::string_view heading) {
  constexpr std::size_t kMostColumns = 200;
  constexpr std::size_t kLongestName = 64;
  if (passed_.size() == kMostColumns) return false;
  const auto plain = [&](std::string_view text, std::string_view others) {
    std::string result(detail::trimmed(text).substr(0, kLongestName));
    for (char& c : result) {
      const bool kept = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
      if (!kept && others.find(c) == std::string_view::npos) c = '_';
    }
    return result;
  };
  const std::size_t open = heading.find_first_of("([", 1);
  Passed column{plain(heading.substr(0, open), "")};
  if (open != std::string_view::npos) {
    column.unit = plain(heading.substr(open + 1, heading.find_first_of(")]", open) - open - 1), " /^-");
  }
  const auto isTaken = [&](const std::string& name) {
    const auto* const known =
        std::ranges::find(kColumns, name, [](const ColumnInfo& info) { return info.heading.name; });
    const bool isOurs = known != kColumns.end() || name == HitLabels::kId;
    return (isOurs && name != heading) || std::ranges::count(passed_, name, &Passed::name) != 0;
  };
  while (isTaken(column.name)) column.name += '_';
  passed_.push_back(std::move(column));
  return true;
}

namespace {

/// Whether `text` has too few digits for `value`, in the way of a program that rounds. A spreadsheet does so from
/// 10^11 on, while R writes an exact 1e+05.
bool looksRounded(std::string_view text, double value) {
  constexpr double kRoundedBySpreadsheets = 1e11;
  constexpr int kMostDigitsOfRoundNumber = 4;
  const std::size_t exponent = text.find_first_of("eE");
  if (exponent == std::string_view::npos) return false;
  const auto digits = std::ranges::count_if(text.substr(0, exponent), [](char c) { return c >= '0' && c <= '9'; });
  return value >= std::pow(10, digits) && (digits > kMostDigitsOfRoundNumber || value >= kRoundedBySpreadsheets);
}

/// Of 64 bits, signed or not.
std::optional<long double> plainInteger(std::string_view text) {
  const auto parse = [text](auto value) -> std::optional<long double> {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc{} && end == text.end() ? std::optional<long double>(value) : std::nullopt;
  };
  return text.starts_with('-') ? parse(std::int64_t{}) : parse(std::uint64_t{});
}

class HitText : public HitTable {
 public:
  HitText(const std::string& name, ByteSource source, const Form& form)
      : HitTable(form), name_(name), table_(name, std::move(source), headings()) {
    for (const char* heading : {"run", "lumi"}) {
      if (const auto column = table_.find(heading)) runColumns_.emplace_back(heading, *column);
    }
    if (form.detector == nullptr) {
      ignored_ = table_.otherHeadings();
      for (const auto& checked : runColumns_) std::erase(ignored_, checked.first);
      return;
    }
    locator_ = locator([this](Column column) { return table_.hasColumn(column); });
    if (!table_.hasColumn(Event)) eventColumn_ = table_.find("event_id");
    for (const char* other : kOtherEventColumns) {
      if (table_.hasColumn(Event) || eventColumn_ || !table_.find(other)) continue;
      throw InputError("{}: there is no column event, but one '{}'; rename it if it numbers the events", name, other);
    }
    choosePassed();
  }

  bool read(Row& row) override {
    const bool found = table_.next();
    row.place = table_.bookmark();
    if (!found) return false;
    // The decimal mark of the position tells what the others mean.
    for (const Column column : {X, Y, Z}) row.values[column] = table_.real(column);
    row.values[Event] = event();
    for (const Column column : {Module, LocalX, LocalY, VarianceX, VarianceY, Azimuth, SizeX, SizeY, Charge, Number,
                                LayerPlace, Volume, LayerId}) {
      row.values[column] = value(column);
    }
    row.passed.resize(passedColumns_.size());
    for (std::size_t i = 0; i < passedColumns_.size(); ++i) {
      row.passed[i] = i == 0 && hasIds_ ? id(passedColumns_[i]) : anyNumber(passedColumns_[i], passedAt(i));
      if (row.passed[i] > INT64_MAX) passedAt(i).exceedsSigned = true;
    }
    row.run.clear();
    for (const auto& [heading, column] : runColumns_) {
      row.run.append(row.run.empty() ? "" : ", ").append(heading).append(" ").append(table_.text(column));
    }
    return true;
  }

  void skipTo(const TextTable::Bookmark& place) override { table_.skipTo(place); }
  std::vector<std::string> ignoredColumns() const override { return ignored_; }
  std::string rowName(std::size_t line) const override { return fmt::format("line {}", line); }
  const std::string& name() const override { return name_; }

 private:
  std::vector<TextTable::Column> headings() const {
    const Detector* detector = form().detector;
    std::vector<TextTable::Column> all(detector != nullptr ? kColumns.size() : std::size_t{LayerPlace});
    std::transform(kColumns.begin(), kColumns.begin() + std::ssize(all), all.begin(),
                   [](const ColumnInfo& info) { return info.heading; });
    if (detector == nullptr) return all;
    all[Event].required = all[Module].required = false;
    if (form().asResults || detector->unit == 1) return all;
    const bool small = detector->unit < 1;
    for (TextTable::Column& column : all) {
      if (column.unit == "cm") column.unit = small ? "mm" : "m";
      if (column.unit == "cm^2") column.unit = small ? "mm^2" : "m^2";
    }
    return all;
  }

  void choosePassed() {
    std::optional<std::size_t> ids = table_.find(HitLabels::kId);
    if (!ids && table_.hasColumn(Number)) ids = Number;
    hasIds_ = ids && pass(HitLabels::kId);
    if (ids) passedColumns_.push_back(*ids);
    for (std::size_t place = 0; place < table_.headings().size(); ++place) {
      const std::size_t column = table_.columnAt(place);
      const bool known = column < kColumns.size();
      const std::string_view heading = known ? kColumns[column].heading.name : table_.headings()[place];
      if (heading.empty() || column == ids || column == eventColumn_) continue;
      if (known && !isPassed(static_cast<Column>(column), locator_)) continue;
      if (!pass(heading)) table_.fail(fmt::format("there are more than {} further columns", passed().size()));
      passedColumns_.push_back(column);
    }
  }

  double event() {
    if (!eventColumn_) return static_cast<double>(form().event);
    const auto number = static_cast<double>(table_.integer(*eventColumn_, 0, kLargestNumber));
    if (!looksRounded(table_.text(*eventColumn_), number)) return number;
    table_.fail(
        fmt::format("event is '{:.40}', which has been rounded, so events may have been merged; write all its digits",
                    table_.text(*eventColumn_)));
  }

  double value(Column column) {
    const ColumnInfo& info = kColumns[column];
    // All hits have numbers, or none.
    const bool needed = column == locator_ || column == Volume || (column == Number && table_.hasColumn(column));
    if (!isRead(column, locator_) || (!needed && !table_.hasValue(column))) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    if (info.isReal()) return table_.real(column);
    const bool anyModule = column == Module && form().detector != nullptr;
    return static_cast<double>(table_.integer(column, info.low, anyModule ? INT32_MAX : info.high));
  }

  long double id(std::size_t column) {
    if (const auto plain = plainInteger(table_.text(column))) return *plain;
    const std::int64_t number = table_.integer(column);
    if (!looksRounded(table_.text(column), static_cast<double>(number))) return number;
    table_.fail(fmt::format("hit_id is '{:.40}', which has been rounded; write all its digits", table_.text(column)));
  }

  long double anyNumber(std::size_t column, Passed& passed) {
    if (!passed.fault.empty()) return 0;
    const std::string_view text = table_.text(column);
    const auto whole = [&](long double value) {
      passed.exceedsReal = passed.exceedsReal || static_cast<double>(value) != value;
      return value;
    };
    if (const auto plain = plainInteger(text)) return whole(*plain);
    try {
      // Text must not pass for a decimal mark.
      const bool isText = text.find_first_of("0123456789") == std::string_view::npos;
      const char mark = table_.bookmark().decimalMark;
      const std::array signsOfReal{'e', 'E', mark != 0 ? mark : '.', mark != 0 ? mark : ','};
      const bool isReal = std::ranges::find_first_of(text, signsOfReal) != text.end();
      if (isText) table_.fail(fmt::format("{} is {}", passed.name, text.empty() ? "empty" : "no number"));
      passed.isReal = passed.isReal || isReal;
      return isReal ? static_cast<long double>(table_.real64(column)) : whole(table_.integer(column));
    } catch (const InputError& error) {
      passed.fault = error.what();
      return 0;
    }
  }

  std::string name_;
  TextTable table_;
  std::vector<std::pair<std::string_view, std::size_t>> runColumns_;
  Column locator_ = Module;
  std::optional<std::size_t> eventColumn_ = Event;
  /// In table_, of each of passed().
  std::vector<std::size_t> passedColumns_;
  bool hasIds_ = false;
  std::vector<std::string> ignored_;
};

}  // namespace

std::unique_ptr<HitTable> HitTable::ofText(const std::string& name, ByteSource source, const Form& form) {
  return std::make_unique<HitText>(name, std::move(source), form);
}

}  // namespace hitstream::pixel
