#include "hitstream/results/ResultWriter.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <span>
#include <system_error>

#include "hitstream/base/Error.h"
#include "hitstream/results/Hdf5.h"

namespace hitstream::results {
namespace fs = std::filesystem;

namespace {

/// Properties for a new object that leave the time out of the file.
Handle timeless(const Hdf5& hdf5, hid_t kind) {
  Handle properties = hdf5.own(H5Pcreate(kind));
  hdf5.check(H5Pset_obj_track_times(properties, false));
  return properties;
}

class ColumnWriter {
 public:
  ColumnWriter(hid_t group, const ColumnInfo& info) : group_(group), info_(&info) {}

  void append(const Hdf5& hdf5, std::span<const std::byte> bytes) {
    const std::size_t chunkBytes = kChunkRows * bytesOf(info_->type);
    while (!bytes.empty()) {
      const auto part = bytes.first(std::min(bytes.size(), chunkBytes - pending_.size()));
      pending_.insert(pending_.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
      if (pending_.size() == chunkBytes) flush(hdf5);
    }
  }

  void close(const Hdf5& hdf5) {
    flush(hdf5);
    hdf5.close(dataset_);
  }

 private:
  void flush(const Hdf5& hdf5) {
    const hsize_t rows = pending_.size() / bytesOf(info_->type);
    // Made this late so that a short column gets a short chunk.
    if (!dataset_.isOpen()) create(hdf5, std::max<hsize_t>(rows, 1));
    if (rows == 0) return;
    const hsize_t first = std::exchange(written_, written_ + rows);
    hdf5.check(H5Dset_extent(dataset_, &written_));
    hdf5.check(H5Dwrite(dataset_, Hdf5::typeOf(info_->type), hdf5.space(rows), hdf5.selectRows(dataset_, first, rows),
                        H5P_DEFAULT, pending_.data()));
    pending_.clear();
  }

  void create(const Hdf5& hdf5, hsize_t chunkRows) {
    const Handle properties = timeless(hdf5, H5P_DATASET_CREATE);
    hdf5.check(H5Pset_chunk(properties, 1, &chunkRows));
    hdf5.check(H5Pset_fletcher32(properties));
    const hsize_t most = H5S_UNLIMITED;
    const Handle space = hdf5.own(H5Screate_simple(1, &written_, &most));
    dataset_ = hdf5.own(
        H5Dcreate2(group_, info_->name, Hdf5::typeOf(info_->type), space, H5P_DEFAULT, properties, H5P_DEFAULT));
    hdf5.setAttribute(dataset_, "unit", info_->unit);
    hdf5.setAttribute(dataset_, "description", info_->description);
  }

  hid_t group_;
  const ColumnInfo* info_;
  Handle dataset_;
  hsize_t written_ = 0;
  std::vector<std::byte> pending_;
};

class TableWriter {
 public:
  TableWriter(const Hdf5& hdf5, hid_t file, const TableInfo& info)
      : group_(hdf5.own(H5Gcreate2(file, info.name, H5P_DEFAULT, timeless(hdf5, H5P_GROUP_CREATE), H5P_DEFAULT))) {
    std::string names;
    for (const ColumnInfo& column : info.columns) {
      columns_.emplace_back(group_, column);
      names.append(names.empty() ? "" : ",").append(column.name);
    }
    hdf5.setAttribute(group_, "columns", names);
  }

  void append(const Hdf5& hdf5, const Rows& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) columns_.at(i).append(hdf5, rows[i]);
  }

  void close(const Hdf5& hdf5) {
    for (ColumnWriter& column : columns_) column.close(hdf5);
    hdf5.close(group_);
  }

 private:
  Handle group_;
  std::vector<ColumnWriter> columns_;
};

/// The name under which a file is written, until it is moved to its own.
class Draft {
 public:
  Draft(fs::path path, bool overwrite)
      : path_(std::move(path)), temporary_(fmt::format("{}.{}.part", path_.string(), getpid())), overwrite_(overwrite) {
    checkPlace();
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(temporary_.c_str()); }

  const char* temporary() const { return temporary_.c_str(); }
  std::string context() const { return "cannot write " + path_.string(); }

  void publish() const {
    // Some file systems report a full disk only now.
    const int descriptor = open(temporary(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) fail(errno);
    const int error = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    if (error != 0) fail(error);
    // Unlike a rename, a link cannot replace what another job has written meanwhile. Not every file system has links.
    if (!overwrite_ && link(temporary(), path_.c_str()) == 0) return;
    checkPlace();
    if (std::rename(temporary(), path_.c_str()) != 0) fail(errno);
  }

 private:
  void checkPlace() const {
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(path_, ignored))) return;
    if (!fs::is_regular_file(path_, ignored)) throw InputError("{}: it exists, and is not a regular file", context());
    if (!overwrite_) throw InputError("{} already exists; --overwrite replaces it", path_.string());
  }

  [[noreturn]] void fail(int error) const {
    throw InputError("{}: {}", context(), std::generic_category().message(error));
  }

  fs::path path_;
  std::string temporary_;
  bool overwrite_;
};

}  // namespace

struct ResultWriter::File {
  File(fs::path path, bool overwrite) : draft(std::move(path), overwrite) {}

  Draft draft;
  Handle root;
  std::array<std::optional<TableWriter>, kTableCount> tables;
};

ResultWriter::ResultWriter(fs::path path, bool overwrite, const Contents& contents)
    : file_(std::make_unique<File>(std::move(path), overwrite)) {
  const Hdf5 hdf5(file_->draft.context());
  const Handle access = hdf5.fileAccess();
  // The oldest layout that has checksums in its headers and indices.
  hdf5.check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  file_->root = hdf5.own(H5Fcreate(file_->draft.temporary(), H5F_ACC_TRUNC, timeless(hdf5, H5P_FILE_CREATE), access));
  hdf5.setAttribute(file_->root, "format", kFormatName);
  hdf5.setAttribute(file_->root, "format_version", kFormatVersion);
  for (std::size_t i = 0; i < kTableCount; ++i) {
    if (contents[i]) file_->tables[i].emplace(hdf5, file_->root, tables()[i]);
  }
}

ResultWriter::~ResultWriter() = default;

void ResultWriter::append(const EventRows& rows) {
  const Hdf5 hdf5(file_->draft.context());
  for (std::size_t i = 0; i < kTableCount; ++i) {
    if (file_->tables[i]) file_->tables[i]->append(hdf5, rows[i]);
  }
}

void ResultWriter::commit(const Provenance& provenance) {
  const Hdf5 hdf5(file_->draft.context());
  Provenance::forEach(provenance,
                      [&](const char* name, const auto& value) { hdf5.setAttribute(file_->root, name, value); });
  for (auto& table : file_->tables) {
    if (table) table->close(hdf5);
  }
  hdf5.close(file_->root);
  file_->draft.publish();
  file_.reset();
}

}  // namespace hitstream::results
