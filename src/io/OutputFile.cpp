#include "hitstream/io/OutputFile.h"

#include <fcntl.h>

#include <cerrno>
#include <utility>

namespace hitstream {

OutputFile::OutputFile(std::filesystem::path path, bool replace)
    : draft_(std::move(path), replace), file_(fdopen(fcntl(draft_.descriptor(), F_DUPFD_CLOEXEC, 0), "wb")) {
  if (file_ == nullptr) draft_.fail(errno);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) static_cast<void>(std::fclose(file_));
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) draft_.fail(errno);
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) draft_.fail(errno);
  draft_.publish();
}

}  // namespace hitstream
