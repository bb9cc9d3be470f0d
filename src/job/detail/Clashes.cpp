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

/// The file that both would touch, or null.
const std::filesystem::path* sharedBy(const FileUse& a, const FileUse& b) {
  const auto covers = [](const FileUse& use, const FileUse& other) {
    return use.covers != nullptr && use.covers(resolvedPath(use.path), resolvedPath(other.path));
  };
  if (isSameFile(a.path, b.path) || covers(b, a)) return &a.path;
  return covers(a, b) ? &b.path : nullptr;
}

}  // namespace

void refuseClashes(const std::vector<UsedFile>& files) {
  for (const UsedFile& output : files) {
    const std::filesystem::path& path = output.use.path;
    if (!output.use.isWritten()) continue;
    for (const UsedFile& input : files) {
      const std::filesystem::path* shared = input.use.isWritten() ? nullptr : sharedBy(output.use, input.use);
      if (shared == nullptr) continue;
      throw FileClash("{} would write {}, which is an input of {}", output.user, shared->string(), input.user);
    }
    for (const UsedFile& other : files) {
      if (&other == &output || !other.use.isWritten()) continue;
      const auto* shared = isSameFile(path, other.use.path.parent_path()) ? &path : sharedBy(output.use, other.use);
      if (shared == nullptr) continue;
      throw FileClash("{} and {} would both write {}", output.user, other.user, shared->string());
    }
  }
}

void checkOutputs(const std::vector<UsedFile>& files) {
  for (const UsedFile& file : files) {
    if (file.use.isWritten()) checkOutput(file.use.path, file.use.replace);
  }
}

}  // namespace hitstream::job
