#include "in/ArrayTable.h"

#include <algorithm>

#include "hitstream/framework/Declarations.h"

namespace hitstream::python {
namespace {

constexpr std::array kConstants{"run", "lumi"};

std::optional<std::size_t> placeOf(const GivenHits& hits, std::string_view name) {
  const GivenHits::Column* column = hits.find(name);
  return column != nullptr ? std::optional<std::size_t>(column - hits.columns.data()) : std::nullopt;
}

}  // namespace

ArrayTable::ArrayTable(const GivenHits& hits, const Form& form) : HitTable(form) {
  const auto has = [&](Column column) { return hits.find(kColumns[column].heading.name) != nullptr; };
  for (const Column column : {X, Y, Z, Module}) {
    if (has(column) || (column == Module && form.detector != nullptr)) continue;
    std::string names;
    for (const GivenHits::Column& given : hits.columns) names += (names.empty() ? "" : ", ") + given.name;
    throw InputError("hits: there is no column '{}' among {:.300}", kColumns[column].heading.name, names);
  }
  const Column located = locator(has);
  for (std::size_t i = Module; i < kHitColumns; ++i) {
    const auto column = static_cast<Column>(i);
    const ColumnInfo& info = kColumns[i];
    const std::int64_t high = column == Module && form.detector != nullptr ? INT32_MAX : info.high;
    ranges_[i] = {static_cast<double>(info.low), static_cast<double>(high)};
    if (!isRead(column, located) || !has(column)) continue;
    read_[i] = placeOf(hits, info.heading.name);
    checkUnit(*hits.find(info.heading.name), info.heading.unit);
  }
  std::ranges::transform(kConstants, constants_.begin(), [&](const char* name) { return placeOf(hits, name); });
  choosePassed(hits, located);
}

void ArrayTable::checkUnit(const GivenHits::Column& given, std::string_view inCentimetres) const {
  if (given.unit.empty() || inCentimetres.empty()) return;
  std::string wanted(inCentimetres);
  if (!form().asResults && form().detector->unit != 1) wanted.replace(0, 2, form().detector->unit < 1 ? "mm" : "m");
  if (given.unit != wanted)
    throw InputError("hits: {} is in {}, but this job takes {}", given.name, given.unit, wanted);
}

void ArrayTable::choosePassed(const GivenHits& hits, Column located) {
  const auto passOn = [&](std::size_t place, std::string_view name) {
    if (!pass(name)) throw InputError("hits: there are more than {} further columns", passed().size());
    passedAt(passedPlaces_.size()).unit = hits.columns[place].unit;
    passedAt(passedPlaces_.size()).isReal = hits.columns[place].array.isReal();
    passedPlaces_.push_back(place);
  };
  Place ids = placeOf(hits, pixel::HitLabels::kId);
  if (!ids) ids = read_[Number];
  if (ids && form().detector != nullptr) {
    const GivenHits::Column& column = hits.columns[*ids];
    if (column.array.isReal()) throw InputError("hits: {} must have a type of integers", column.name);
    passOn(*ids, pixel::HitLabels::kId);
  }
  for (std::size_t place = 0; place < hits.columns.size(); ++place) {
    const std::string& heading = hits.columns[place].name;
    const auto known = static_cast<std::size_t>(
        std::ranges::find(kColumns, heading, [](const ColumnInfo& info) { return info.heading.name; }) -
        kColumns.begin());
    if (known < kHitColumns && !isPassed(static_cast<Column>(known), located)) continue;
    if (form().detector == nullptr) {
      ignored_.push_back(heading);
    } else if (place != ids) {
      passOn(place, heading);
    }
  }
}

Layout ArrayTable::labels() const {
  Layout layout;
  for (const Passed& column : passed()) {
    layout.push_back(
        {column.name, column.isReal ? ColumnType::Float64 : ColumnType::Int64, column.unit, "from the input"});
  }
  std::ranges::sort(layout, {}, &hitstream::ColumnInfo::name);
  return layout;
}

ArrayTable::Arrays ArrayTable::arraysOf(const GivenHits& hits, const GivenHits::Event& event,
                                        const std::function<Array(Array)>& move) const {
  std::vector<Array> moved(hits.columns.size());
  const auto arrayAt = [&](Place place) {
    if (place && !moved[*place].isGiven()) moved[*place] = move(hits.columns[*place].array.from(event.first));
    return place ? moved[*place] : Array{};
  };
  Arrays arrays;
  std::ranges::transform(read_, arrays.read.begin(), arrayAt);
  std::ranges::transform(constants_, arrays.constants.begin(), arrayAt);
  std::ranges::transform(passedPlaces_, std::back_inserter(arrays.passed), arrayAt);
  return arrays;
}

void ArrayTable::turnTo(const GivenHits& hits, const GivenHits::Event& event) {
  event_ = event;
  origins_ = hits.origins;
  arrays_ = arraysOf(hits, event, [&](Array array) {
    if (hits.bench == nullptr) return array;
    std::vector<std::byte>& copy = fetched_.emplace_back((event.rows - 1) * array.stride + array.bytes);
    hits.bench->download(std::exchange(array.data, copy.data()), std::span(copy));
    return array;
  });
}

bool ArrayTable::read(Row& row) {
  if (next_ == event_.rows) return false;
  const std::size_t line = row.place.line = next_++;
  row.values.fill(std::numeric_limits<double>::quiet_NaN());
  row.values[Event] = static_cast<double>(event_.number);
  for (std::size_t i = 0; i < kHitColumns; ++i) {
    if (!arrays_.read[i].isGiven()) continue;
    const double value = arrays_.read[i].real(line);
    const auto [low, high] = ranges_[i];
    const auto refuse = [&](std::string_view what) {
      failAt(line, fmt::format("{} is {}, which is not {}", kColumns[i].heading.name, value, what));
    };
    if (!(std::abs(value) <= MakeHits::kLargest)) refuse("a finite number of 32 bits");
    if (low != high && !isWhole(value, low, high)) refuse(fmt::format("a whole number from {} to {}", low, high));
    row.values[i] = low == high ? static_cast<float>(value) : value;
  }
  row.passed.assign(arrays_.passed.size(), 0);
  if (hasIds()) {
    const std::uint64_t id = arrays_.passed[0].bits(line);
    const bool isSigned = arrays_.passed[0].kind == Array::Kind::Signed;
    row.passed[0] = isSigned ? static_cast<long double>(static_cast<std::int64_t>(id)) : static_cast<long double>(id);
  }
  row.run.clear();
  for (std::size_t i = 0; i < kConstants.size(); ++i) {
    if (!arrays_.constants[i].isGiven()) continue;
    row.run += fmt::format("{}{} {}", row.run.empty() ? "" : ", ", kConstants[i], arrays_.constants[i].real(line));
  }
  return true;
}

std::string ArrayTable::rowName(std::size_t line) const {
  return fmt::format("row {}", origins_.isGiven() ? origins_.bits(event_.first + line) : event_.first + line);
}

}  // namespace hitstream::python
