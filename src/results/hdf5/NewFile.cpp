#include "hitstream/results/hdf5/NewFile.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <limits>
#include <memory>

namespace hitstream::results {
namespace {

/// What the library is given in place of a chunk and its checksum. The driver knows it by its address.
const void* standIn() {
  static std::array<std::uint64_t, kChunkRows + 1> zeros;
  return zeros.data();
}

}  // namespace

/// What the library holds of an open NewFile.
struct NewFile::Driver : H5FD_t {
  NewFile* owner;

  static NewFile& of(const H5FD_t* file) { return *static_cast<const Driver*>(file)->owner; }

  static herr_t read(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t at, std::size_t size, void* bytes) {
    std::memset(bytes, 0, size);
    return pread(of(file).draft_.descriptor(), bytes, size, static_cast<off_t>(at)) < 0 ? -1 : 0;
  }

  static herr_t write(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t at, std::size_t size,
                      const void* bytes) {
    if (bytes == standIn()) {
      of(file).placed_ = at;
    } else {
      iovec piece = pieceOf({static_cast<const std::byte*>(bytes), size});
      of(file).tryWrite(at, {&piece, 1});
    }
    return 0;
  }

  static hid_t enrol() {
    static H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
    driver.version = H5FD_CLASS_VERSION;
    driver.value = H5_VFD_RESERVED;
#endif
    driver.name = "hitstream";
    driver.maxaddr = std::numeric_limits<off_t>::max();
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.fapl_size = sizeof(Driver);
    driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
      return std::make_unique<Driver>(*static_cast<const Driver*>(H5Pget_driver_info(access))).release();
    };
    driver.close = [](H5FD_t* file) {
      const std::unique_ptr<Driver> closed(static_cast<Driver*>(file));
      return 0;
    };
    driver.query = [](const H5FD_t*, unsigned long* features) {
      *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA;
      return 0;
    };
    driver.get_eoa = driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return of(file).end_; };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
      of(file).end_ = end;
      return 0;
    };
    driver.read = &read;
    driver.write = &write;
    const std::array<H5FD_mem_t, H5FD_MEM_NTYPES> freeLists{H5FD_FLMAP_DICHOTOMY};
    std::ranges::copy(freeLists, std::begin(driver.fl_map));
    return H5FDregister(&driver);
  }
};

NewFile::NewFile(std::filesystem::path path, bool overwrite)
    : draft_(std::move(path), overwrite), context_(draft_.context()) {
  const Hdf5 hdf5(context_);
  static const hid_t kDriver = hdf5.check(Driver::enrol());
  const Handle access = hdf5.fileAccess();
  const Driver driver{{}, this};
  hdf5.check(H5Pset_driver(access, kDriver, &driver));
  // The oldest layout that has checksums in its headers and indices.
  hdf5.check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  root_ = hdf5.own(H5Fcreate(draft_.temporary().c_str(), H5F_ACC_TRUNC, hdf5.timeless(H5P_FILE_CREATE), access));
  hdf5.setAttribute(root_, "format", kFormatName);
  hdf5.setAttribute(root_, "format_version", kFormatVersion);
  check();
}

Handle NewFile::addTable(const TableInfo& table) const {
  const Hdf5 hdf5(context_);
  Handle group =
      hdf5.own(H5Gcreate2(root_, table.name.c_str(), H5P_DEFAULT, hdf5.timeless(H5P_GROUP_CREATE), H5P_DEFAULT));
  std::string names;
  for (const ColumnInfo& column : table.columns) names.append(names.empty() ? "" : ",").append(column.name);
  hdf5.setAttribute(group, "columns", names);
  return group;
}

Handle NewFile::addColumn(hid_t table, const ColumnInfo& column, hid_t space, hid_t properties) const {
  const Hdf5 hdf5(context_);
  Handle dataset = hdf5.own(
      H5Dcreate2(table, column.name.c_str(), Hdf5::typeOf(column.type), space, H5P_DEFAULT, properties, H5P_DEFAULT));
  hdf5.setAttribute(dataset, "unit", column.unit);
  hdf5.setAttribute(dataset, "description", column.description);
  return dataset;
}

std::uint64_t NewFile::placeChunk(const Hdf5& hdf5, hid_t dataset, hsize_t row, std::size_t bytes) {
  check();
  placed_ = HADDR_UNDEF;
  hdf5.check(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &row, bytes, standIn()));
  if (placed_ == HADDR_UNDEF) hdf5.fail("this release of HDF5 does not pass a chunk straight to the file's driver");
  return placed_;
}

void NewFile::write(std::uint64_t offset, std::span<iovec> pieces) {
  tryWrite(offset, pieces);
  check();
}

void NewFile::tryWrite(std::uint64_t offset, std::span<iovec> pieces) noexcept {
  while (error_ == 0 && !pieces.empty()) {
    const int count = static_cast<int>(std::min<std::size_t>(pieces.size(), IOV_MAX));
    const ssize_t written = pwritev(draft_.descriptor(), pieces.data(), count, static_cast<off_t>(offset));
    if (written < 0 && errno != EINTR) error_ = errno;
    auto done = static_cast<std::size_t>(std::max<ssize_t>(written, 0));
    offset += done;
    for (; !pieces.empty() && pieces.front().iov_len <= done; pieces = pieces.subspan(1)) done -= pieces[0].iov_len;
    if (done != 0) pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + done, pieces[0].iov_len - done};
  }
}

void NewFile::close(const Provenance& provenance) {
  check();
  {
    const Hdf5 hdf5(context_);
    Provenance::forEach(provenance,
                        [&](const char* name, const auto& value) { hdf5.setAttribute(root_, name, value); });
    hdf5.close(root_);
  }
  check();
  if (ftruncate(draft_.descriptor(), static_cast<off_t>(end_)) != 0) draft_.fail(errno);
  draft_.sync();
}

void NewFile::check() const {
  if (error_ != 0) draft_.fail(error_);
}

}  // namespace hitstream::results
