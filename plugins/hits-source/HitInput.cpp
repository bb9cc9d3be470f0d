#include "HitInput.h"

#include <algorithm>
#include <charconv>

#include "ResultHits.h"
#include "hitstream/base/Checksum.h"
#include "hitstream/base/Log.h"
#include "hitstream/io/InputStream.h"

namespace hitstream::pixel {
namespace {
std::string nameOf(const std::string& path) { return path == kStandardInput ? "standard input" : path; }

/// The number in a name such as event000021000-hits.csv.
std::optional<std::uint64_t> eventInName(const std::filesystem::path& path) {
  constexpr std::string_view kPrefix = "event";
  const std::string name = path.filename();
  for (std::size_t at = name.find(kPrefix); at != std::string::npos; at = name.find(kPrefix, at + 1)) {
    const std::size_t digits = std::min(name.find_first_not_of("_-", at + kPrefix.size()), name.size());
    std::uint64_t number = 0;
    const std::errc error = std::from_chars(name.data() + digits, name.data() + name.size(), number).ec;
    if (error == std::errc{} && number <= HitTable::kLargestNumber) return number;
  }
  return std::nullopt;
}

}  // namespace

HitInput::HitInput(std::vector<std::string> paths, const HitReader::Setup& setup, const HitTable::Form& form,
                   std::size_t mostHits)
    : paths_(std::move(paths)), setup_(setup), form_(form), mostHits_(mostHits) {
  if (setup.geometry != nullptr) setup_.geometry = &(geometry_ = *setup.geometry);
  if (form.detector != nullptr) form_.detector = &(detector_ = *form.detector);
  if (paths_.empty()) throw InputError("no table of hits is given");
  if (std::ranges::count(paths_, kStandardInput) > 1) throw InputError("standard input can be read only once");
  for (const std::string& path : paths_) {
    if (InputStream::isPipe(path) && pipe_.empty()) pipe_ = nameOf(path);
  }
}

std::string HitInput::name() const {
  return paths_.size() == 1 ? nameOf(paths_[0]) : fmt::format("the input of {} tables", paths_.size());
}

std::unique_ptr<HitReader> HitInput::open(std::size_t file, bool first, const std::atomic<bool>* cancel) {
  const std::string& path = paths_[file];
  std::uint32_t* checksum = first ? &checksum_ : nullptr;
  std::unique_ptr<HitTable> table =
      InputStream::isPipe(path) ? nullptr : openResultHits(path, form_.detector, checksum);
  if (!table) {
    HitTable::Form form = form_;
    form.event = eventInName(path).value_or(file + 1);
    const auto summed = [checksum, source = openBytes(path, cancel)](std::span<std::byte> into) {
      const std::size_t size = source(into);
      if (checksum != nullptr && size != 0) *checksum = checksumOf(into.first(size), *checksum);
      return size;
    };
    table = HitTable::ofText(nameOf(path), summed, form);
  }
  for (const std::string& column : table->ignoredColumns()) {
    if (std::ranges::count(ignored_, column) != 0) continue;
    report("{}: the column '{}' is not used", table->name(), ignored_.emplace_back(column));
  }
  return std::make_unique<HitReader>(std::move(table), setup_, mostHits_, paths_.size() > 1);
}

std::shared_ptr<const HitColumns> HitInput::take(HitReader& reader, std::uint64_t number, bool first) {
  HitReader::Event event = reader.take(number);
  if (event.renumbered && form_.detector == nullptr && !std::exchange(renumbered_, true)) {
    report("{}: the hits are numbered anew, from 0 by module; the hits table of the results has those numbers",
           reader.table().name());
  }
  if (repeated_ == 0) firstWithRepeats_ = number;
  if (first) {
    repeated_ += event.repeated;
    taken_ += event.size;
    leftOut_ += event.leftOut;
  }
  return std::make_shared<const HitColumns>(std::move(event), setup_.geometry);
}

void HitInput::noteLongNumbers(const HitTable& table, const HitTable::Passed& own, HitTable::Passed& all) {
  if (own.exceedsSigned && !own.isReal && wrapped_.insert(own.name).second) {
    logWarning(
        "{}: {} has values from 2^63 up. Results hold signed integers, so these keep their bits but read as negative",
        table.name(), own.name);
  }
  all.exceedsReal = all.exceedsReal || own.exceedsReal;
  if ((all.isReal || own.isReal) && all.exceedsReal && own.fault.empty() && rounded_.insert(own.name).second) {
    logWarning("{}: {} has real numbers, such as 0.0, so its whole numbers above 2^53 are rounded", table.name(),
               own.name);
  }
}

void HitInput::noteColumns(const HitTable& table) {
  std::map<std::string, HitTable::Passed> own;
  for (const HitTable::Passed& column : table.passed()) own.emplace(column.name, column);
  if (!passed_) passed_ = own;
  for (const auto& [name, column] : own) {
    const auto [entry, isNew] = passed_->emplace(name, column);
    if (isNew) entry->second.fault = "an earlier table lacks it";
    if (isNew && labelsAreFixed_)
      report("{}: the column '{}' is not used, since it comes too late", table.name(), name);
  }
  for (auto& [name, column] : *passed_) {
    if (!column.fault.empty()) continue;
    const auto found = own.find(name);
    if (found != own.end()) noteLongNumbers(table, found->second, column);
    column.fault = found != own.end() ? found->second.fault : table.name() + " lacks it";
    const bool turnsReal = found != own.end() && found->second.isReal && !std::exchange(column.isReal, true);
    if (!labelsAreFixed_ || (column.fault.empty() && !turnsReal)) continue;
    throw InputError(
        "{}: the column '{}' does not go on as in the first event, which decides for a pipe: {}. Give files, or "
        "--preload",
        table.name(), name, column.fault.empty() ? "it had only whole numbers" : column.fault);
  }
}

Layout HitInput::labels() {
  labelsAreFixed_ = true;
  Layout layout;
  if (!passed_) return layout;
  for (const auto& [name, column] : *passed_) {
    if (column.fault.empty()) {
      layout.push_back({name, column.isReal ? ColumnType::Float64 : ColumnType::Int64, column.unit, "from the input"});
    } else if (name == HitLabels::kId) {
      throw InputError("{}: either all tables have the column {}, or none, but {}", this->name(), name, column.fault);
    } else {
      report("The column '{}' is not used: {}", name, column.fault);
    }
  }
  return layout;
}

void HitInput::remark() {
  if (leftOut_ != 0) {
    logMessage(taken_ == 0 ? LogLevel::Warning : LogLevel::Note,
               fmt::format("{} of the {} hits in {} are left out: the detector {} does not list their layers", leftOut_,
                           leftOut_ + taken_, name(), detector_.name));
  }
  taken_ = leftOut_ = 0;
  if (repeated_ == 0) return;
  logWarning("{} has {} rows that repeat the module and position of another hit, the first in event {}; all are used",
             name(), std::exchange(repeated_, 0), firstWithRepeats_);
}

}  // namespace hitstream::pixel
