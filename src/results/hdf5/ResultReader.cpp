#include "hitstream/results/hdf5/ResultReader.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Coverage.h"
#include "hitstream/base/Error.h"
#include "hitstream/framework/Menu.h"
#include "hitstream/results/hdf5/Hdf5.h"
#include "hitstream/results/hdf5/Series.h"

namespace hitstream::results {
namespace fs = std::filesystem;

struct ResultReader::File {
  std::string name;
  Handle root;
  std::vector<fs::path> members{};
};

bool isHdf5File(const fs::path& path) {
  const Hdf5 hdf5("cannot read " + path.string());
  return hdf5.check(H5Fis_hdf5(path.c_str())) != 0;
}

bool joinsMember(const fs::path& path, const fs::path& file) { return isMemberPath(path, file) && joinsSeries(path); }

bool joinsSeries(const fs::path& path) {
  const Hdf5 hdf5("cannot read " + path.string());
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  const Handle root(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5.fileAccess()));
  return root.isOpen() && H5Aexists(root, kMembersAttribute) > 0;
}

ResultReader::ResultReader(const fs::path& path) : ResultReader(path, Alone{}) { findMembers(); }

ResultReader::ResultReader(const fs::path& path, Alone /*tag*/) {
  const Hdf5 hdf5("cannot read " + path.string());
  std::error_code error;
  if (!fs::is_regular_file(path, error)) hdf5.fail(error ? error.message() : "it is not a regular file");
  if (!isHdf5File(path)) hdf5.fail("it is not an HDF5 file");
  file_ = std::make_shared<File>(File{path, hdf5.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5.fileAccess()))});

  std::string format;
  if (hdf5.check(H5Aexists(file_->root, "format")) != 0) hdf5.getAttribute(file_->root, "format", format);
  if (format != kFormatName) hdf5.fail("it is an HDF5 file, but not one of Hitstream's results");
  std::int64_t version = 0;
  hdf5.getAttribute(file_->root, "format_version", version);
  if (version != kFormatVersion) {
    hdf5.fail(fmt::format("it has format version {}, but this Hitstream reads version {}", version, kFormatVersion));
  }
  Provenance::forEach(provenance_, [&](const char* name, auto& value) { hdf5.getAttribute(file_->root, name, value); });
  try {
    const Coverage covered(provenance_.coveredEvents.value_or(""));
  } catch (const InputError& fault) {
    hdf5.fail(fmt::format("in the attribute 'covered_events', {}", fault.what()));
  }
}

void ResultReader::findMembers() {
  const Hdf5 hdf5("cannot read " + file_->name);
  std::optional<std::string> list;
  hdf5.getAttribute(file_->root, kMembersAttribute, list);
  if (!list) return;
  const fs::path folder =
      (fs::is_symlink(file_->name) ? fs::canonical(file_->name) : fs::path(file_->name)).parent_path();
  std::istringstream lines(*list);
  for (std::string covered, name; std::getline(lines, covered, ' ') && std::getline(lines, name);) {
    const fs::path& path = file_->members.emplace_back(folder / name);
    if (std::error_code ignored; !fs::exists(path, ignored)) {
      hdf5.fail(fmt::format("its member {}, with events {}, is missing", path.string(), Coverage(covered).brief()));
    }
    const Provenance made = ResultReader(path, Alone{}).provenance_;
    const auto origin = [](const Provenance& of) { return std::tie(of.job, of.data, of.conditions, of.trackQuality); };
    if (made.coveredEvents != covered || origin(made) != origin(provenance_)) {
      hdf5.fail(fmt::format("its member {} has been replaced: it has another job, or other events", path.string()));
    }
  }
}

const std::vector<fs::path>& ResultReader::members() const { return file_->members; }

std::vector<std::string> ResultReader::tables() const {
  const Hdf5 hdf5("cannot read " + file_->name);
  std::vector<std::string> names;
  const auto add = [](hid_t root, const char* name, const H5L_info_t* /*link*/, void* found) -> herr_t {
    if (H5Aexists_by_name(root, name, "columns", H5P_DEFAULT) > 0) {
      static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    }
    return 0;
  };
  hdf5.check(H5Literate(file_->root, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  std::ranges::sort(names, comesBefore);
  return names;
}

bool ResultReader::has(std::string_view table) const {
  const Hdf5 hdf5("cannot read " + file_->name);
  return hdf5.check(H5Lexists(file_->root, std::string(table).c_str(), H5P_DEFAULT)) != 0;
}

bool ResultReader::hasDecisions() const {
  return provenance_.job.find("\n[job.paths.") != std::string::npos && has(Menu::kTable);
}

namespace {

/// A table of one file, with the columns that it lists.
struct OpenTable {
  OpenTable(hid_t root, const std::string& file, const std::string& name)
      : context(fmt::format("{}, table {}", file, name)), info{name, {}} {
    const Hdf5 hdf5(context);
    if (hdf5.check(H5Lexists(root, name.c_str(), H5P_DEFAULT)) == 0) hdf5.fail("the table is missing");
    group = hdf5.own(H5Gopen2(root, name.c_str(), H5P_DEFAULT));
    std::string names;
    hdf5.getAttribute(group, "columns", names);
    std::istringstream list(names);
    for (std::string column; std::getline(list, column, ',');) addColumn(column);
    if (datasets.empty() || info.columns.front().name != "event") hdf5.fail("its first column is not the event");
  }

  void addColumn(const std::string& name) {
    const Hdf5 hdf5(fmt::format("{}, column {}", context, name));
    if (hdf5.check(H5Lexists(group, name.c_str(), H5P_DEFAULT)) == 0) hdf5.fail("the column is missing");
    const Handle& dataset = datasets.emplace_back(hdf5.own(H5Dopen2(group, name.c_str(), H5P_DEFAULT)));
    const Handle space = hdf5.own(H5Dget_space(dataset));
    const Handle type = hdf5.own(H5Dget_type(dataset));
    const H5T_class_t kind = H5Tget_class(type);
    if (H5Sget_simple_extent_ndims(space) != 1 || (kind != H5T_INTEGER && kind != H5T_FLOAT)) {
      hdf5.fail("it is not a list of numbers");
    }
    const auto rows = static_cast<hsize_t>(hdf5.check(H5Sget_simple_extent_npoints(space)));
    if (!info.columns.empty() && rows != size) {
      hdf5.fail(fmt::format("it has {} rows, but the column {} has {}", rows, info.columns.front().name, size));
    }
    size = rows;
    // A type that Hitstream does not write is read as the widest of its kind.
    ColumnType stored = kind == H5T_FLOAT ? ColumnType::Float64 : ColumnType::Int64;
    for (const ColumnType narrow : {ColumnType::Int32, ColumnType::Float32}) {
      if (hdf5.check(H5Tequal(type, Hdf5::typeOf(narrow))) != 0) stored = narrow;
    }
    const auto text = [&](const char* attribute) {
      std::optional<std::string> value;
      hdf5.getAttribute(dataset, attribute, value);
      return value.value_or("");
    };
    info.columns.push_back({name, stored, text("unit"), text("description")});
  }

  std::string context;
  TableInfo info;
  Handle group;
  std::vector<Handle> datasets;
  hsize_t size = 0;
};

}  // namespace

/// A table, with one chunk of each column in memory. That of a series is read from its members, one at a time: through
/// the virtual datasets the library would keep them all open, and make up values for any that it cannot open.
class TableBlocks {
 public:
  TableBlocks(const ResultReader& reader, std::string_view name)
      : file_(reader.file_), whole_(file_->root, file_->name, std::string(name)), blocks_(whole_.datasets.size()) {}

  const OpenTable& whole() const { return whole_; }
  /// The rows that have been passed.
  std::uint64_t position() const { return next_; }

  /// Brings the next row into memory, and returns how many are there from it on: 0 at the end.
  std::size_t load() {
    if (next_ == blockEnd_ && next_ != whole_.size) readBlock();
    return blockEnd_ - next_;
  }

  /// Some of the rows that load() has counted.
  std::span<const std::byte> bytes(std::size_t column, std::size_t rows) const {
    const std::size_t width = bytesOf(whole_.info.columns[column].type);
    return std::span(blocks_[column]).subspan((next_ - blockBegin_) * width, rows * width);
  }

  void pass(std::size_t rows) { next_ += rows; }

 private:
  /// The table that holds the next row.
  const OpenTable& source() {
    if (file_->members.empty()) return whole_;
    while (!member_ || next_ == memberBegin_ + member_->size) {
      const Hdf5 hdf5(whole_.context);
      if (opened_ == file_->members.size()) hdf5.fail("its members have fewer rows than it joins");
      const ResultReader member(file_->members[opened_++], ResultReader::Alone{});
      member_.emplace(member.file_->root, member.file_->name, whole_.info.name);
      memberBegin_ = next_;
      if (member_->info.columns != whole_.info.columns || next_ + member_->size > whole_.size) {
        hdf5.fail(fmt::format("its member {} has other columns or more rows than it joins", member.file_->name));
      }
    }
    return *member_;
  }

  void readBlock() {
    const OpenTable& table = source();
    const hsize_t first = next_ - memberBegin_;
    const hsize_t rows = std::min(kChunkRows, table.size - first);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      const ColumnInfo& column = table.info.columns[i];
      const Hdf5 hdf5(fmt::format("{}, column {}, rows {} to {}", table.context, column.name, first, first + rows - 1));
      blocks_[i].resize(rows * bytesOf(column.type));
      hdf5.check(H5Dread(table.datasets[i], Hdf5::typeOf(column.type), hdf5.space(rows),
                         hdf5.selectRows(table.datasets[i], first, rows), H5P_DEFAULT, blocks_[i].data()));
    }
    blockBegin_ = next_;
    blockEnd_ = next_ + rows;
  }

  std::shared_ptr<const ResultReader::File> file_;
  OpenTable whole_;
  std::optional<OpenTable> member_;
  std::size_t opened_ = 0;
  StoredRows::Bytes blocks_;
  /// Rows of the whole.
  hsize_t memberBegin_ = 0;
  hsize_t blockBegin_ = 0;
  hsize_t blockEnd_ = 0;
  hsize_t next_ = 0;
};

TableCursor::TableCursor(const ResultReader& reader, std::string_view table)
    : table_(std::make_unique<TableBlocks>(reader, table)) {}

TableCursor::~TableCursor() = default;

const Layout& TableCursor::layout() const { return table_->whole().info.columns; }
std::uint64_t TableCursor::size() const { return table_->whole().size; }

std::optional<std::size_t> TableCursor::find(std::string_view column) const {
  const auto found = std::ranges::find(layout(), column, &ColumnInfo::name);
  return found != layout().end() ? std::optional(found - layout().begin()) : std::nullopt;
}

bool TableCursor::next() {
  if (onRow_) table_->pass(1);
  onRow_ = table_->load() != 0;
  return onRow_;
}

long double TableCursor::value(std::size_t column) const {
  return withValue(layout()[column].type, table_->bytes(column, 1).data(),
                   [](auto number) { return static_cast<long double>(number); });
}

std::string TableCursor::place() const {
  const std::uint64_t last = std::max<std::uint64_t>(size(), 1) - 1;
  return fmt::format("{}, row {}", table_->whole().context, std::min(table_->position(), last));
}

namespace {

void refuseStrangers(const std::string& context, hid_t group, std::size_t known, const char* kind) {
  const Hdf5 hdf5(context);
  H5G_info_t members{};
  hdf5.check(H5Gget_info(group, &members));
  if (members.nlinks != known) hdf5.fail(fmt::format("it has a {} that Hitstream does not write", kind));
}

/// The event of a row that is in memory, counted from the next one.
std::uint64_t eventOfRow(const TableBlocks& table, std::size_t row) {
  return loadUnaligned<std::uint64_t>(table.bytes(0, row + 1).last(sizeof(std::uint64_t)).data());
}

/// Takes the rows of `event`, but no more than `most`.
StoredRows takeRows(TableBlocks& table, std::uint64_t event, std::size_t most) {
  StoredRows::Bytes rows(table.whole().datasets.size());
  for (std::size_t count = 1; count != 0; most -= count) {
    const std::size_t loaded = std::min(most, table.load());
    for (count = 0; count < loaded && eventOfRow(table, count) == event;) ++count;
    for (std::size_t i = 0; i < rows.size() && count != 0; ++i) {
      const auto bytes = table.bytes(i, count);
      rows[i].insert(rows[i].end(), bytes.begin(), bytes.end());
    }
    table.pass(count);
  }
  return StoredRows(rows);
}

}  // namespace

EventCursor::EventCursor(const ResultReader& reader) {
  std::set<std::string, decltype(&comesBefore)> names(&comesBefore);
  for (const std::string& name : reader.tables()) names.insert(name);
  for (const StandardTable& table : standardTables()) {
    if (!table.optional) names.insert(table.name);
  }
  for (const std::string& name : names) {
    const OpenTable& table = tables_.emplace_back(std::make_unique<TableBlocks>(reader, name))->whole();
    if (table.info.columns.front().type != ColumnType::Int64) {
      throw InputError("{}, column event: it has another type than Hitstream writes", table.context);
    }
    refuseStrangers(table.context, table.group, table.datasets.size(), "column");
    if (leading_ == nullptr || (name == Menu::kTable && reader.hasDecisions())) leading_ = tables_.back().get();
  }
  refuseStrangers(reader.file_->name, reader.file_->root, names.size(), "table");
}

EventCursor::~EventCursor() = default;

Contents EventCursor::contents() const {
  Contents contents;
  for (const auto& table : tables_) contents.push_back(table->whole().info);
  return contents;
}

std::optional<std::uint64_t> EventCursor::next() {
  if (leading_->load() != 0) return eventOfRow(*leading_, 0);
  for (const auto& table : tables_) {
    if (table->load() == 0) continue;
    throw InputError("{}, row {}: the events table has no place for this row of event {}", table->whole().context,
                     table->position(), eventOfRow(*table, 0));
  }
  return std::nullopt;
}

StoredEvent EventCursor::take() {
  StoredEvent event(next().value(), {});
  for (const auto& table : tables_) {
    const bool hasOneRow = event.tables.empty() || table.get() == leading_;
    event.tables.push_back(takeRows(*table, event.number, hasOneRow ? 1 : table->whole().size));
  }
  return event;
}

}  // namespace hitstream::results
