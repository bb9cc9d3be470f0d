#include "hitstream/job/detail/Clashes.h"

#include <fstream>
#include <utility>

#include "hitstream/base/Log.h"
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

std::string startOf(const std::filesystem::path& path) {
  constexpr std::size_t kLookedAt = 64;
  std::string start(kLookedAt, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(static_cast<std::size_t>(file.read(start.data(), kLookedAt).gcount()));
  return start;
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
    if (file.use.kind == FileUse::Kind::Report && startOf(file.use.path).starts_with("\211HDF"))
      throw FileClash("{} would replace {}, which is a result file", file.user, file.use.path.string());
  }
}

std::deque<OutputLock> lockOutputs(const std::vector<UsedFile>& files) {
  std::deque<OutputLock> locks;
  bool warned = false;
  for (const UsedFile& file : files) {
    if (!file.use.isWritten()) continue;
    try {
      const std::string& flaw = locks.emplace_back(file.use.path).flaw();
      if (flaw.empty() || std::exchange(warned, true)) continue;
      logWarning("another job that writes {} may go unnoticed, since {}", file.use.path.string(), flaw);
    } catch (const OutputLock::Taken& taken) {
      throw FileClash(taken.what());
    }
  }
  return locks;
}

void refuseForeignFile(const UsedFile& report) {
  const std::filesystem::path& path = report.use.path;
  const std::string start = startOf(path);
  const bool isText = start.find('\0') == std::string::npos;
  if (start.empty() || (isText && (start.front() == '{' || path.extension() == ".json"))) return;
  throw FileClash("{} would replace {}, which holds no JSON; remove it, or choose another name", report.user,
                  path.string());
}

}  // namespace hitstream::job
