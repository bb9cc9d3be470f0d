#include "hitstream/framework/state/Part.h"

#include <cerrno>
#include <cstddef>
#include <limits>
#include <system_error>

#include "hitstream/base/Checksum.h"
#include "hitstream/base/Error.h"

namespace hitstream {
namespace {

constexpr const char* kPartFileName = "part.bin";

/// Stands before each record, and alone at the end of the file.
struct RecordHeader {
  static constexpr std::uint64_t kEnd = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t size;
  /// Of this record and all before it, so that their order is checked too.
  std::uint32_t checksum;
  /// Of the two fields above, so that a damaged size is never acted on.
  std::uint32_t ownChecksum;
};

std::uint32_t ownChecksumOf(const RecordHeader& header) {
  return checksumOf(std::as_bytes(std::span(&header, 1)).first(offsetof(RecordHeader, ownChecksum)));
}

}  // namespace

PartWriter::PartWriter(const std::filesystem::path& folder) : file_(folder / kPartFileName) {}

void PartWriter::append(std::span<const std::byte> bytes) { record_.insert(record_.end(), bytes.begin(), bytes.end()); }

void PartWriter::flush(bool last) {
  checksum_ = checksumOf(record_, checksum_);
  RecordHeader header{last ? RecordHeader::kEnd : record_.size(), checksum_, 0};
  header.ownChecksum = ownChecksumOf(header);
  file_.write(std::as_bytes(std::span(&header, 1)));
  file_.write(record_);
  record_.clear();
}

void PartWriter::close() {
  flush(true);
  file_.commit();
}

PartReader::PartReader(const std::filesystem::path& folder)
    : context_("cannot gather " + (folder / kPartFileName).string()), file_(folder / kPartFileName, std::ios::binary) {
  if (!file_) fail(std::generic_category().message(errno));
}

bool PartReader::nextRecord() {
  const std::uint64_t start = offset_;
  const auto check = [&](bool sound) {
    if (!sound)
      fail(fmt::format(
          "it is damaged in the record at offset {}; remove the folder of that range, and --resume redoes it", start));
  };
  RecordHeader header{};
  take(std::as_writable_bytes(std::span(&header, 1)));
  check(header.ownChecksum == ownChecksumOf(header));
  const bool last = header.size == RecordHeader::kEnd;
  record_.resize(last ? 0 : header.size);
  take(record_);
  checksum_ = checksumOf(record_, checksum_);
  check(checksum_ == header.checksum);
  if (last) check(file_.peek() == std::ifstream::traits_type::eof());
  return !last;
}

void PartReader::take(std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  file_.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  offset_ += static_cast<std::uint64_t>(file_.gcount());
  if (file_.bad()) fail(std::generic_category().message(errno));
  if (!file_) fail(fmt::format("it is cut short, at {} bytes", offset_));
}

void PartReader::fail(std::string_view cause) const { throw InputError("{}: {}", context_, cause); }

}  // namespace hitstream
