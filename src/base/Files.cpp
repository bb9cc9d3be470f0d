#include "hitstream/base/Files.h"

#include <sys/mman.h>

#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

#include "hitstream/base/Error.h"

namespace hitstream {
namespace fs = std::filesystem;

namespace {
std::string lastSystemError() { return std::generic_category().message(errno); }

/// They fill faster, and spare a miss of the TLB at every look into a large input. The system may ignore it.
void adviseHugePages(void* memory, std::size_t size) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, size) != nullptr)
    madvise(memory, size / kHugePage * kHugePage, MADV_HUGEPAGE);
}
}  // namespace

std::vector<std::byte> readFile(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) throw InputError("cannot read {}: {}", path.string(), error.message());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read {}: {}", path.string(), lastSystemError());
  std::vector<std::byte> bytes;
  try {
    bytes.reserve(size);
    adviseHugePages(bytes.data(), size);
    bytes.resize(size);
  } catch (const std::bad_alloc&) {
    throw InputError("cannot read {}: its {} bytes do not fit in memory", path.string(), size);
  }
  if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size))) {
    throw InputError("cannot read {}: got {} of its {} bytes", path.string(), file.gcount(), size);
  }
  return bytes;
}

void makeDirectory(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError("cannot make the directory {}: {}", path.string(), error.message());
}

fs::path programDirectory() { return fs::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace hitstream
