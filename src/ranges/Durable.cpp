#include "hitstream/ranges/Durable.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"

namespace hitstream {
namespace fs = std::filesystem;

namespace {
[[noreturn]] void failToWrite(const fs::path& path, int error) {
  throw InputError("cannot write {}: {}", path.string(), std::generic_category().message(error));
}
}  // namespace

void syncPath(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) failToWrite(path, errno);
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  // Some file systems have no such call for directories.
  if (error != 0 && error != EINVAL) failToWrite(path, error);
}

void renameDurably(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) failToWrite(to, errno);
  syncPath(to.parent_path());
}

void writeWhole(const fs::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) failToWrite(path, errno);
}

std::string textIfAny(const fs::path& path) {
  if (!fs::exists(path)) return "";
  const std::vector<std::byte> bytes = readFile(path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace hitstream
