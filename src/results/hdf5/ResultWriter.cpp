#include "hitstream/results/hdf5/ResultWriter.h"

#include <algorithm>
#include <deque>
#include <span>

#include "hitstream/results/hdf5/NewFile.h"

namespace hitstream::results {
namespace {

/// Holds the rows of a table until they fill a chunk of each column, and writes them from where they lie.
class TableWriter {
 public:
  TableWriter(NewFile& file, TableInfo info) : file_(&file), info_(std::move(info)), group_(file.addTable(info_)) {}

  void append(StoredRows& rows) {
    // Fewer are cheaper to copy than to keep apart.
    constexpr std::size_t kFewRows = 128;
    if (rows.size() == 0) return;
    waiting_ += rows.size();
    if (rows.size() < kFewRows) {
      few_.resize(info_.columns.size());
      for (std::size_t i = 0; i < few_.size(); ++i)
        few_[i].insert(few_[i].end(), rows.column(i).begin(), rows.column(i).end());
    } else {
      packFew();
      pending_.push_back(std::move(rows));
    }
    while (waiting_ >= kChunkRows) writeChunks(kChunkRows);
  }

  std::uint64_t close() {
    if (waiting_ != 0) writeChunks(waiting_);
    const Hdf5 hdf5(file_->context());
    if (datasets_.empty()) create(hdf5, 1);
    for (Handle& dataset : datasets_) hdf5.close(dataset);
    hdf5.close(group_);
    return written_;
  }

 private:
  void packFew() {
    if (!few_.empty()) pending_.emplace_back(std::exchange(few_, {}));
  }

  void create(const Hdf5& hdf5, hsize_t chunkRows) {
    chunkRows_ = chunkRows;
    const Handle properties = hdf5.timeless(H5P_DATASET_CREATE);
    hdf5.check(H5Pset_chunk(properties, 1, &chunkRows));
    hdf5.check(H5Pset_fletcher32(properties));
    const hsize_t most = H5S_UNLIMITED;
    const Handle space = hdf5.own(H5Screate_simple(1, &written_, &most));
    for (const ColumnInfo& column : info_.columns) {
      datasets_.push_back(file_->addColumn(group_, column, space, properties));
    }
  }

  std::vector<std::uint64_t> placeChunks(hsize_t rows) {
    const Hdf5 hdf5(file_->context());
    // Made this late so that a short column gets a short chunk.
    if (datasets_.empty()) create(hdf5, rows);
    const hsize_t first = std::exchange(written_, written_ + rows);
    std::vector<std::uint64_t> offsets;
    for (std::size_t i = 0; i < datasets_.size(); ++i) {
      hdf5.check(H5Dset_extent(datasets_[i], &written_));
      const std::size_t bytes = chunkRows_ * bytesOf(info_.columns[i].type) + sizeof(std::uint32_t);
      offsets.push_back(file_->placeChunk(hdf5, datasets_[i], first, bytes));
    }
    return offsets;
  }

  void writeChunk(std::size_t column, std::size_t rows, std::uint64_t offset) {
    const std::size_t width = bytesOf(info_.columns[column].type);
    std::vector<iovec> pieces;
    Fletcher checksum;
    std::size_t skipped = done_ * width;
    std::size_t left = rows * width;
    for (auto next = pending_.begin(); left != 0; ++next) {
      const std::span<const std::byte> all = next->column(column);
      const auto bytes = all.subspan(skipped, std::min(left, all.size() - skipped));
      checksum.append(bytes.size() == all.size() ? next->checksum(column) : Fletcher(bytes), bytes.size());
      pieces.push_back(pieceOf(bytes));
      left -= bytes.size();
      skipped = 0;
    }
    // The rest of the last chunk is left as a hole.
    checksum.append({}, (chunkRows_ - rows) * width);
    const std::uint32_t value = checksum.value();
    iovec tail = pieceOf(std::as_bytes(std::span(&value, 1)));
    if (rows == chunkRows_) pieces.push_back(tail);
    file_->write(offset, pieces);
    if (rows != chunkRows_) file_->write(offset + chunkRows_ * width, {&tail, 1});
  }

  void writeChunks(std::size_t rows) {
    packFew();
    const std::vector<std::uint64_t> offsets = placeChunks(rows);
    for (std::size_t i = 0; i < offsets.size(); ++i) writeChunk(i, rows, offsets[i]);
    waiting_ -= rows;
    for (done_ += rows; !pending_.empty() && done_ >= pending_.front().size(); pending_.pop_front()) {
      done_ -= pending_.front().size();
    }
  }

  NewFile* file_;
  TableInfo info_;
  Handle group_;
  std::vector<Handle> datasets_;
  hsize_t chunkRows_ = 0;
  hsize_t written_ = 0;
  std::deque<StoredRows> pending_;
  /// Of the short events that follow those.
  StoredRows::Bytes few_;
  /// The rows of the first piece that are written, and the rows of all that are not.
  std::size_t done_ = 0;
  std::size_t waiting_ = 0;
};

}  // namespace

struct ResultWriter::File {
  File(std::filesystem::path path, bool overwrite) : file(std::move(path), overwrite) {}

  NewFile file;
  std::deque<TableWriter> tables;
};

ResultWriter::ResultWriter(std::filesystem::path path, bool overwrite, const Contents& contents)
    : file_(std::make_unique<File>(std::move(path), overwrite)) {
  for (const TableInfo& table : contents) file_->tables.emplace_back(file_->file, table);
}

ResultWriter::~ResultWriter() = default;

void ResultWriter::append(StoredEvent& event) {
  covered_.add(event.number);
  for (std::size_t i = 0; i < event.tables.size(); ++i) file_->tables.at(i).append(event.tables[i]);
}

std::vector<std::uint64_t> ResultWriter::close(const Provenance& provenance) {
  std::vector<std::uint64_t> rows;
  for (TableWriter& table : file_->tables) rows.push_back(table.close());
  file_->file.close(provenance);
  return rows;
}

void ResultWriter::publish() { file_->file.publish(); }

}  // namespace hitstream::results
