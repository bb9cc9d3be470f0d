#include "hitstream/job/Collected.h"

#include "hitstream/framework/Declarations.h"

namespace hitstream::job {

void Collected::append(std::uint64_t event, const Table& rows) {
  events.insert(events.end(), rows.rows, event);
  table.layout = rows.layout;
  table.rows += rows.rows;
  table.columns.resize(rows.columns.size());
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    table.columns[i].insert(table.columns[i].end(), rows.columns[i].begin(), rows.columns[i].end());
  }
}

const void* Collected::find(std::string_view name, ColumnType type) const {
  // No event has reached it.
  if (table.layout == nullptr) return nullptr;
  std::vector<std::string> names;
  for (const ColumnInfo& info : *table.layout) {
    if (info.name == name && info.type != type) throw InputError("the column '{}' has another type", name);
    if (info.name == name) return table.columns[names.size()].data();
    names.emplace_back(info.name);
  }
  throw InputError("there is no column '{}'{}", name, suggestion(std::string(name), names));
}

}  // namespace hitstream::job
