#include "results/ResultReader.h"

#include <algorithm>

#include "base/Error.h"
#include "results/Hdf5.h"

namespace hitstream::results {
namespace fs = std::filesystem;

struct ResultReader::File {
  std::string name;
  Handle root;
};

ResultReader::ResultReader(const fs::path& path) {
  const Hdf5 hdf5("cannot read " + path.string());
  std::error_code error;
  if (!fs::is_regular_file(path, error)) hdf5.fail(error ? error.message() : "it is not a regular file");
  if (hdf5.check(H5Fis_hdf5(path.c_str())) == 0) hdf5.fail("it is not an HDF5 file");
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
}

bool ResultReader::has(std::string_view table) const {
  const Hdf5 hdf5("cannot read " + file_->name);
  return hdf5.check(H5Lexists(file_->root, std::string(table).c_str(), H5P_DEFAULT)) != 0;
}

struct TableCursor::State {
  struct Column {
    std::string name;
    Handle dataset;
    std::vector<double> block{};
  };

  std::string context() const { return fmt::format("{}, table {}", file->name, table); }

  void addColumn(hid_t group, const std::string& name) {
    const Hdf5 hdf5(fmt::format("{}, column {}", context(), name));
    if (hdf5.check(H5Lexists(group, name.c_str(), H5P_DEFAULT)) == 0) hdf5.fail("the column is missing");
    Handle dataset = hdf5.own(H5Dopen2(group, name.c_str(), H5P_DEFAULT));
    const Handle space = hdf5.own(H5Dget_space(dataset));
    const H5T_class_t kind = H5Tget_class(hdf5.own(H5Dget_type(dataset)));
    if (H5Sget_simple_extent_ndims(space) != 1 || (kind != H5T_INTEGER && kind != H5T_FLOAT)) {
      hdf5.fail("it is not a list of numbers");
    }
    const auto rows = static_cast<hsize_t>(hdf5.check(H5Sget_simple_extent_npoints(space)));
    if (!columns.empty() && rows != size) {
      hdf5.fail(fmt::format("it has {} rows, but the column {} has {}", rows, columns.front().name, size));
    }
    size = rows;
    columns.push_back({name, std::move(dataset)});
  }

  void readBlock() {
    const hsize_t rows = std::min(kChunkRows, size - next);
    for (Column& column : columns) {
      const Hdf5 hdf5(fmt::format("{}, column {}, rows {} to {}", context(), column.name, next, next + rows - 1));
      column.block.resize(rows);
      hdf5.check(H5Dread(column.dataset, H5T_NATIVE_DOUBLE, hdf5.space(rows),
                         hdf5.selectRows(column.dataset, next, rows), H5P_DEFAULT, column.block.data()));
    }
  }

  std::shared_ptr<const ResultReader::File> file;
  std::string table;
  std::vector<Column> columns{};
  hsize_t size = 0;
  hsize_t next = 0;
};

TableCursor::TableCursor(const ResultReader& reader, std::string_view table, std::span<const std::string_view> columns)
    : state_(std::make_unique<State>(State{reader.file_, std::string(table)})) {
  const Hdf5 hdf5(state_->context());
  if (!reader.has(table)) hdf5.fail("the table is missing");
  const Handle group = hdf5.own(H5Gopen2(state_->file->root, state_->table.c_str(), H5P_DEFAULT));
  for (const std::string_view name : columns) state_->addColumn(group, std::string(name));
}

TableCursor::~TableCursor() = default;

std::uint64_t TableCursor::size() const { return state_->size; }

bool TableCursor::read(std::span<double> values) {
  State& state = *state_;
  if (state.next == state.size) return false;
  const hsize_t row = state.next % kChunkRows;
  if (row == 0) state.readBlock();
  for (std::size_t i = 0; i < state.columns.size(); ++i) values[i] = state.columns[i].block[row];
  ++state.next;
  return true;
}

std::string TableCursor::place() const {
  return fmt::format("{}, row {}", state_->context(), std::max<hsize_t>(state_->next, 1) - 1);
}

}  // namespace hitstream::results
