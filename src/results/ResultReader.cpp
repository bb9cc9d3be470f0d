#include "hitstream/results/ResultReader.h"

#include <algorithm>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Coverage.h"
#include "hitstream/base/Error.h"
#include "hitstream/results/Hdf5.h"

namespace hitstream::results {
namespace fs = std::filesystem;

struct ResultReader::File {
  std::string name;
  Handle root;
};

bool isHdf5File(const fs::path& path) {
  const Hdf5 hdf5("cannot read " + path.string());
  return hdf5.check(H5Fis_hdf5(path.c_str())) != 0;
}

ResultReader::ResultReader(const fs::path& path) {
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

bool ResultReader::has(std::string_view table) const {
  const Hdf5 hdf5("cannot read " + file_->name);
  return hdf5.check(H5Lexists(file_->root, std::string(table).c_str(), H5P_DEFAULT)) != 0;
}

/// Some columns of a table, with one chunk of each in memory.
class TableBlocks {
 public:
  TableBlocks(const ResultReader& reader, std::string_view name) : file_(reader.file_), name_(name) {
    const Hdf5 hdf5(context());
    if (!reader.has(name)) hdf5.fail("the table is missing");
    group_ = hdf5.own(H5Gopen2(file_->root, name_.c_str(), H5P_DEFAULT));
  }

  /// Without a `stored` type, which it must have, the column is converted to double.
  void addColumn(const std::string& name, std::optional<ColumnType> stored = {}) {
    const Hdf5 hdf5(fmt::format("{}, column {}", context(), name));
    if (hdf5.check(H5Lexists(group_, name.c_str(), H5P_DEFAULT)) == 0) hdf5.fail("the column is missing");
    Handle dataset = hdf5.own(H5Dopen2(group_, name.c_str(), H5P_DEFAULT));
    const Handle space = hdf5.own(H5Dget_space(dataset));
    const Handle type = hdf5.own(H5Dget_type(dataset));
    const H5T_class_t kind = H5Tget_class(type);
    if (H5Sget_simple_extent_ndims(space) != 1 || (kind != H5T_INTEGER && kind != H5T_FLOAT)) {
      hdf5.fail("it is not a list of numbers");
    }
    const hid_t wanted = stored ? Hdf5::typeOf(*stored) : H5T_NATIVE_DOUBLE;
    if (stored && hdf5.check(H5Tequal(type, wanted)) == 0) hdf5.fail("it has another type than Hitstream writes");
    const auto rows = static_cast<hsize_t>(hdf5.check(H5Sget_simple_extent_npoints(space)));
    if (!columns_.empty() && rows != size_) {
      hdf5.fail(fmt::format("it has {} rows, but the column {} has {}", rows, columns_.front().name, size_));
    }
    size_ = rows;
    columns_.push_back({name, std::move(dataset), wanted, H5Tget_size(wanted)});
  }

  hid_t group() const { return group_; }
  std::size_t columns() const { return columns_.size(); }
  std::uint64_t size() const { return size_; }
  /// The rows that have been passed.
  std::uint64_t position() const { return next_; }
  std::string context() const { return fmt::format("{}, table {}", file_->name, name_); }

  /// Brings the next row into memory, and returns how many are there from it on: 0 at the end.
  std::size_t load() {
    if (next_ == blockEnd_ && next_ != size_) readBlock();
    return blockEnd_ - next_;
  }

  /// Some of the rows that load() has counted.
  std::span<const std::byte> bytes(std::size_t column, std::size_t rows) const {
    const Column& of = columns_[column];
    return std::span(of.block).subspan(next_ % kChunkRows * of.width, rows * of.width);
  }

  void pass(std::size_t rows) { next_ += rows; }

 private:
  struct Column {
    std::string name;
    Handle dataset;
    hid_t type;
    std::size_t width;
    std::vector<std::byte> block{};
  };

  void readBlock() {
    const hsize_t rows = std::min(kChunkRows, size_ - next_);
    for (Column& column : columns_) {
      const Hdf5 hdf5(fmt::format("{}, column {}, rows {} to {}", context(), column.name, next_, next_ + rows - 1));
      column.block.resize(rows * column.width);
      hdf5.check(H5Dread(column.dataset, column.type, hdf5.space(rows), hdf5.selectRows(column.dataset, next_, rows),
                         H5P_DEFAULT, column.block.data()));
    }
    blockEnd_ = next_ + rows;
  }

  std::shared_ptr<const ResultReader::File> file_;
  std::string name_;
  Handle group_;
  std::vector<Column> columns_;
  hsize_t size_ = 0;
  hsize_t next_ = 0;
  hsize_t blockEnd_ = 0;
};

TableCursor::TableCursor(const ResultReader& reader, std::string_view table, std::span<const std::string_view> columns)
    : table_(std::make_unique<TableBlocks>(reader, table)) {
  for (const std::string_view name : columns) table_->addColumn(std::string(name));
}

TableCursor::~TableCursor() = default;

std::uint64_t TableCursor::size() const { return table_->size(); }

bool TableCursor::read(std::span<double> values) {
  if (table_->load() == 0) return false;
  for (std::size_t i = 0; i < table_->columns(); ++i) values[i] = loadUnaligned<double>(table_->bytes(i, 1).data());
  table_->pass(1);
  return true;
}

std::string TableCursor::place() const {
  return fmt::format("{}, row {}", table_->context(), std::max<std::uint64_t>(table_->position(), 1) - 1);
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

/// Moves the rows of `event`, but no more than `most`, to `rows`.
void takeRows(TableBlocks& table, std::uint64_t event, std::size_t most, Rows& rows) {
  rows.resize(table.columns());
  for (auto& column : rows) column.clear();
  for (std::size_t count = 1; count != 0; most -= count) {
    const std::size_t loaded = std::min(most, table.load());
    for (count = 0; count < loaded && eventOfRow(table, count) == event;) ++count;
    for (std::size_t i = 0; i < rows.size() && count != 0; ++i) {
      const auto bytes = table.bytes(i, count);
      rows[i].insert(rows[i].end(), bytes.begin(), bytes.end());
    }
    table.pass(count);
  }
}

}  // namespace

EventCursor::EventCursor(const ResultReader& reader) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < kTableCount; ++i) {
    const TableInfo& info = tables()[i];
    if (info.optional && !reader.has(info.name)) continue;
    ++kept;
    tables_[i] = std::make_unique<TableBlocks>(reader, info.name);
    for (const ColumnInfo& column : info.columns) tables_[i]->addColumn(column.name, column.type);
    refuseStrangers(tables_[i]->context(), tables_[i]->group(), info.columns.size(), "column");
  }
  refuseStrangers(reader.file_->name, reader.file_->root, kept, "table");
}

EventCursor::~EventCursor() = default;

std::optional<std::uint64_t> EventCursor::next() {
  if (tables_.front()->load() != 0) return eventOfRow(*tables_.front(), 0);
  for (const auto& table : tables_) {
    if (!table || table->load() == 0) continue;
    throw InputError("{}, row {}: the events table has no place for this row of event {}", table->context(),
                     table->position(), eventOfRow(*table, 0));
  }
  return std::nullopt;
}

const EventRows& EventCursor::take() {
  const std::uint64_t event = next().value();
  for (std::size_t i = 0; i < kTableCount; ++i) {
    if (tables_[i]) takeRows(*tables_[i], event, i == 0 ? 1 : tables_[i]->size(), rows_[i]);
  }
  return rows_;
}

}  // namespace hitstream::results
