#include "in/GivenHits.h"

#include <algorithm>

#include "hitstream/base/Log.h"
#include "hitstream/phase1/HitTable.h"
#include "in/FindEvents.h"

namespace hitstream::python {
namespace {

/// Fills as many of `starts` as it can.
FindEvents::Tally search(const GivenHits& hits, const Array& events, std::span<FindEvents::Start> starts) {
  FindEvents::Tally tally{};
  if (hits.bench == nullptr) {
    ForEach<FindEvents>{{events, hits.rows, starts.data(), starts.size(), &tally}}.onHost({});
    return tally;
  }
  const Buffer list = hits.bench->allocate(starts.size_bytes());
  const Buffer counts = hits.bench->upload(std::span(&tally, 1));
  hits.bench->forEach(FindEvents{events, hits.rows, reinterpret_cast<FindEvents::Start*>(list.data()), starts.size(),
                                 reinterpret_cast<FindEvents::Tally*>(counts.data())});
  hits.bench->download(counts.data(), std::span(&tally, 1));
  hits.bench->download(list.data(), starts.first(std::min<std::size_t>(starts.size(), tally.starts)));
  return tally;
}

}  // namespace

const GivenHits::Column* GivenHits::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found != columns.end() ? &*found : nullptr;
}

std::string GivenHits::signature() const {
  std::string text = asResults ? "as results" : "";
  for (const Column& column : columns)
    text += fmt::format("\n{}\n{}\n{}", column.name, column.unit, column.array.isReal());
  return text;
}

void GivenHits::note(std::size_t entry, std::uint32_t leftOut, std::uint32_t repeated) const {
  const std::scoped_lock lock(mutex);
  events[entry].leftOut = leftOut;
  events[entry].repeated = repeated;
}

void GivenHits::remark(std::optional<double>& told) const {
  constexpr double kUsualSpread = 0.1;
  std::uint64_t leftOut = 0;
  std::uint64_t repeated = 0;
  for (const Event& event : events) {
    leftOut += event.leftOut;
    repeated += event.repeated;
  }
  const double share = static_cast<double>(leftOut) / static_cast<double>(rows);
  if (leftOut != 0 && (!told || share > *told + kUsualSpread || leftOut == rows)) {
    logNote("{} of the {} hits are left out: the detector does not list their layers", leftOut, rows);
    if (!told) told = share;
  }
  if (repeated != 0) logWarning("{} rows repeat the module and position of another hit; all are used", repeated);
}

void GivenHits::findEvents() {
  constexpr std::size_t kFirstGuess = 4096;
  constexpr std::int64_t kLargest = pixel::HitTable::kLargestNumber;
  if (rows == 0) throw InputError("hits: the table has no row");
  const Column* column = find("event");
  events = {{1, 0, rows}};
  if (column == nullptr) return;

  std::vector<FindEvents::Start> starts(std::min(rows, kFirstGuess));
  const FindEvents::Tally tally = search(*this, column->array, starts);
  const bool hasAll = tally.starts <= starts.size();
  if (hasAll || tally.descents == 0) starts.resize(tally.starts);
  if (!hasAll && tally.descents == 0) search(*this, column->array, starts);
  std::ranges::sort(starts, {}, &FindEvents::Start::row);
  events.clear();
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const auto [row, number] = starts[i];
    if (!isWhole(number, 0, kLargest)) {
      throw InputError("hits, row {}: event is {}, which is not a whole number from 0 to {}",
                       origins.isGiven() ? origins.bits(row) : row, number, kLargest);
    }
    events.push_back(
        {static_cast<std::uint64_t>(number), row, (i + 1 < starts.size() ? starts[i + 1].row : rows) - row});
  }
  if (tally.descents != 0) throw Unordered("hits: on a GPU the rows must be sorted by event");
}

}  // namespace hitstream::python
