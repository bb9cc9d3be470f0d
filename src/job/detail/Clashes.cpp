#include "hitstream/job/detail/Clashes.h"

#include "hitstream/io/Draft.h"

namespace hitstream::job {
namespace {

std::filesystem::path resolvedPath(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(whole, error);
  return error ? whole.lexically_normal() : resolved;
}

bool isSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored) || resolvedPath(a) == resolvedPath(b);
}

}  // namespace

void refuseClashes(const std::vector<UsedFile>& files) {
  for (const UsedFile& output : files) {
    const std::filesystem::path& path = output.use.path;
    if (!output.use.isWritten()) continue;
    for (const UsedFile& input : files) {
      if (input.use.isWritten() || !isSameFile(path, input.use.path)) continue;
      throw FileClash("{} would write {}, which is an input of {}", output.user, path.string(), input.user);
    }
    for (const UsedFile& other : files) {
      if (&other == &output || !other.use.isWritten()) continue;
      if (!isSameFile(path, other.use.path) && !isSameFile(path, other.use.path.parent_path())) continue;
      throw FileClash("{} and {} would both write {}", output.user, other.user, path.string());
    }
  }
}

void checkOutputs(const std::vector<UsedFile>& files) {
  for (const UsedFile& file : files) {
    if (file.use.isWritten()) checkOutput(file.use.path, file.use.replace);
  }
}

}  // namespace hitstream::job
