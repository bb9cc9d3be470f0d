#include "hitstream/framework/Menu.h"

#include <cstring>

#include "hitstream/base/Error.h"

namespace hitstream {

Menu::Menu(std::vector<Path> paths, std::optional<Selection> select, std::optional<double> inputRate)
    : paths_(std::move(paths)), select_(std::move(select)), inputRate_(inputRate) {
  if (paths_.size() > kMaxPaths) {
    throw InputError("{}: a job can have at most {} paths", paths_[kMaxPaths].place, kMaxPaths);
  }
  std::vector<std::string> names;
  for (const Path& path : paths_) {
    if (!Expression::isName(path.name) || path.name == "event") {
      throw InputError(
          "{}: '{}' cannot be a path's name; use letters, digits, _ and -, and none of 'and', 'or', 'not' and 'event'",
          path.place, path.name);
    }
    if (path.prescale == 0) throw InputError("{}: the path '{}' has a prescale of 0", path.place, path.name);
    names.push_back(path.name);
    layout_.push_back({path.name, ColumnType::Int32, "", "1 if this path takes the event, else 0"});
  }
  if (!select_) return;
  try {
    expression_.emplace(select_->text, names);
  } catch (const InputError& error) {
    throw InputError("{}: in 'select', {}", select_->place, error.what());
  }
}

Table Menu::tableOf(const Decisions& decisions) const {
  Table table{&layout_, 1};
  // A result file puts the event in front.
  table.columns.reserve(paths_.size() + 1);
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    const std::int32_t taken = decisions[i] ? 1 : 0;
    std::memcpy(table.columns.emplace_back(sizeof(taken)).data(), &taken, sizeof(taken));
  }
  return table;
}

void PathCounts::add(const Decisions& decisions) {
  const std::size_t taking = decisions.count();
  for (std::size_t a = 0; taking != 0 && a < paths(); ++a) {
    if (!decisions[a]) continue;
    alone[a] += taking == 1 ? 1 : 0;
    for (std::size_t b = 0; b < paths(); ++b) together[a * paths() + b] += decisions[b] ? 1 : 0;
  }
}

PathCounts& PathCounts::operator+=(const PathCounts& other) {
  if (paths() == 0) return *this = other;
  for (std::size_t i = 0; i < other.alone.size(); ++i) alone.at(i) += other.alone[i];
  for (std::size_t i = 0; i < other.together.size(); ++i) together.at(i) += other.together[i];
  return *this;
}

}  // namespace hitstream
