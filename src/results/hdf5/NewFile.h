#pragma once

#include <sys/uio.h>

#include <span>
#include <string>

#include "hitstream/io/Draft.h"
#include "hitstream/results/Provenance.h"
#include "hitstream/results/hdf5/Hdf5.h"

namespace hitstream::results {

inline iovec pieceOf(std::span<const std::byte> bytes) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the same structure serves for reading
  return {const_cast<std::byte*>(bytes.data()), bytes.size()};
}

/// A result file that is being made, through a driver of our own. The library takes one caller at a time, so it only
/// gives each chunk its place, and the bytes go there outside its lock. Nor does it ever meet a full disk, which it
/// does not survive. One thread at a time may use this.
class NewFile {
 public:
  NewFile(std::filesystem::path path, bool overwrite);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile() = default;

  hid_t root() const { return root_; }
  const std::string& context() const { return context_; }

  /// Each of these describes what it makes.
  Handle addTable(const TableInfo& table) const;
  Handle addColumn(hid_t table, const ColumnInfo& column, hid_t space, hid_t properties) const;

  /// Enters the chunk that starts at `row`, and returns its offset in the file. What is never written there reads as 0.
  std::uint64_t placeChunk(const Hdf5& hdf5, hid_t dataset, hsize_t row, std::size_t bytes);
  /// Uses up `pieces`.
  void write(std::uint64_t offset, std::span<iovec> pieces);
  /// After all the objects in the file are closed.
  void close(const Provenance& provenance);
  void publish() { draft_.publish(); }

 private:
  struct Driver;

  void tryWrite(std::uint64_t offset, std::span<iovec> pieces) noexcept;
  void check() const;

  Draft draft_;
  std::string context_;
  /// Of the first failure.
  int error_ = 0;
  haddr_t end_ = 0;
  haddr_t placed_ = HADDR_UNDEF;
  /// Last, since closing it writes.
  Handle root_;
};

}  // namespace hitstream::results
