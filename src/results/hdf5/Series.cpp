#include "hitstream/results/hdf5/Series.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "hitstream/base/Error.h"
#include "hitstream/results/hdf5/NewFile.h"

namespace hitstream::results {
namespace fs = std::filesystem;

namespace {

constexpr std::string_view kMemberMark = ".part";

/// To HDF5, a percent sign in the name of a source starts a pattern.
std::string withoutPatterns(const std::string& name) {
  std::string escaped;
  for (const char c : name) escaped.append(c == '%' ? 2 : 1, c);
  return escaped;
}

/// What other programs read for a member that is missing, since the library tells them nothing.
void setFillValue(const Hdf5& hdf5, hid_t properties, ColumnType type) {
  constexpr double kReal = std::numeric_limits<double>::quiet_NaN();
  constexpr std::int32_t kInteger = std::numeric_limits<std::int32_t>::min();
  hdf5.check(isInteger(type) ? H5Pset_fill_value(properties, H5T_NATIVE_INT32, &kInteger)
                             : H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, &kReal));
}

void joinTable(NewFile& file, const TableInfo& table, const std::vector<std::pair<std::string, hsize_t>>& sources) {
  const Hdf5 hdf5(file.context());
  hsize_t all = 0;
  for (const auto& [name, rows] : sources) all += rows;
  Handle group = file.addTable(table);
  const Handle place = hdf5.space(all);
  for (const ColumnInfo& column : table.columns) {
    const Handle properties = hdf5.timeless(H5P_DATASET_CREATE);
    setFillValue(hdf5, properties, column.type);
    const std::string dataset = withoutPatterns(table.name + '/' + column.name);
    hsize_t first = 0;
    for (const auto& [name, rows] : sources) {
      if (rows == 0) continue;
      const hsize_t once = 1;
      hdf5.check(H5Sselect_hyperslab(place, H5S_SELECT_SET, &first, nullptr, &once, &rows));
      hdf5.check(H5Pset_virtual(properties, place, name.c_str(), dataset.c_str(), hdf5.space(rows)));
      first += rows;
    }
    Handle joined = file.addColumn(group, column, hdf5.space(all), properties);
    hdf5.close(joined);
  }
  hdf5.close(group);
}

}  // namespace

fs::path memberPath(const fs::path& joined, std::uint64_t member) {
  return joined.parent_path() /
         fmt::format("{}{}{:06}{}", joined.stem().string(), kMemberMark, member, joined.extension().string());
}

bool isMemberPath(const fs::path& joined, const fs::path& file) {
  const std::size_t digitsAt = joined.stem().string().size() + kMemberMark.size();
  const std::string name = file.filename();
  std::uint64_t member = 0;
  if (name.size() > digitsAt) std::from_chars(&name[digitsAt], name.data() + name.size(), member);
  return memberPath(joined, member) == file;
}

std::vector<fs::path> existingMembers(const fs::path& joined) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(joined).parent_path(), ignored)) {
    fs::path path = joined.parent_path() / entry.path().filename();
    if (isMemberPath(joined, path)) found.push_back(std::move(path));
  }
  std::ranges::sort(found);
  return found;
}

void removeMembers(const fs::path& joined) {
  for (const fs::path& member : existingMembers(joined)) {
    std::error_code error;
    fs::remove(member, error);
    if (error) throw InputError("cannot remove {}, of an earlier series: {}", member.string(), error.message());
  }
}

void joinMembers(const fs::path& joined, bool overwrite, const Contents& contents, const std::vector<Member>& members,
                 const Provenance& provenance) {
  NewFile file(joined, overwrite);
  std::string list;
  std::vector<std::pair<std::string, hsize_t>> sources;
  for (const Member& member : members) {
    const std::string name = memberPath(joined, sources.size()).filename();
    list += fmt::format("{} {}\n", member.covered.text(), name);
    sources.emplace_back(withoutPatterns(name), 0);
  }
  for (std::size_t table = 0; table < contents.size(); ++table) {
    for (std::size_t i = 0; i < members.size(); ++i) sources[i].second = members[i].rows.at(table);
    joinTable(file, contents[table], sources);
  }
  Hdf5(file.context()).setAttribute(file.root(), kMembersAttribute, list);
  file.close(provenance);
  file.publish();
}

}  // namespace hitstream::results
