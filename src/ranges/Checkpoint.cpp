#include "hitstream/ranges/Checkpoint.h"

#include <algorithm>
#include <iomanip>
#include <random>
#include <sstream>

#include "hitstream/base/Files.h"
#include "hitstream/base/Log.h"
#include "hitstream/io/Draft.h"
#include "hitstream/ranges/Durable.h"
#include "hitstream/ranges/Launch.h"
#include "hitstream/ranges/Manifest.h"
#include "hitstream/ranges/RangeStore.h"

namespace hitstream {
namespace fs = std::filesystem;

namespace {

constexpr const char* kManifestName = "manifest";
constexpr const char* kEventsName = "events";
constexpr const char* kDraftsName = "drafts";
constexpr const char* kClaimedName = "claimed";
constexpr const char* kFinishedName = "finished";
constexpr const char* kMadeName = "made";
constexpr std::string_view kScratchPrefix = "scratch-";

std::string pathLine(const fs::path& path) {
  std::ostringstream line;
  line << path << '\n';
  return line.str();
}

Checkpoint::Paths pathsIn(const fs::path& list) {
  Checkpoint::Paths paths;
  std::istringstream lines(textIfAny(list));
  for (fs::path path; lines >> path;) paths.push_back(path);
  return paths;
}

/// Returns whether it had to be made.
bool prepareWorkDirectory(const fs::path& directory) {
  if (!fs::exists(directory)) {
    makeDirectory(directory);
    syncPath(directory.parent_path());
    return true;
  }
  if (!fs::is_directory(directory) || !(fs::is_empty(directory) || fs::exists(directory / WorkLock::kFileName))) {
    throw InputError("{} holds other files; --checkpoint needs a directory of its own", directory.string());
  }
  return false;
}

std::string eventsLine(std::uint64_t events) { return fmt::format("events = {}\n", events); }

}  // namespace

Checkpoint::Checkpoint(fs::path directory, Job job)
    : directory_(std::move(directory)),
      job_(std::move(job)),
      madeDirectory_(prepareWorkDirectory(directory_)),
      lock_(std::in_place, directory_, 0) {
  if (madeDirectory_) writeWhole(directory_ / kMadeName, "");
  madeDirectory_ = job_.isDefault || fs::exists(directory_ / kMadeName);
  takeOver();
  removeLeftovers();
  std::random_device random;
  scratch_ = directory_ / fmt::format("{}{:08x}{:08x}", kScratchPrefix, random(), random());
  makeDirectory(scratch_);
  makeDirectory(directory_ / kRangesFolderName);
  std::string drafts = pathLine(Draft::tag());
  for (const fs::path& output : job_.outputs) drafts += pathLine(output);
  record(kDraftsName, drafts);
  record(kManifestName, job_.manifest);
}

void Checkpoint::takeOver() {
  const std::string difference = firstDifference(textIfAny(directory_ / kManifestName), job_.manifest);
  const bool continues = job_.resume && difference.empty();
  if (fs::exists(directory_ / kFinishedName)) {
    std::istringstream text(textIfAny(directory_ / kFinishedName));
    int status = 0;
    text >> status;
    if (continues && text.str() == fmt::format("{}\n{}", status, outputList())) {
      finished_ = status;
      return;
    }
    clear();
  }
  takenOver_ = finishedRanges(directory_);
  if (continues) return;
  if (takenOver_.empty()) return clear();
  if (!job_.resume) {
    throw InputError("{} holds {} finished events of an earlier run; --resume takes them over, or else remove it",
                     directory_.string(), eventsIn(takenOver_));
  }
  throw InputError("cannot resume from {}, whose ranges are of another job: {}. Remove it to start afresh",
                   directory_.string(), difference);
}

Checkpoint::~Checkpoint() {
  try {
    removeLeftovers();
    if (!finished_ && !finishedRanges(directory_).empty()) return;
    clear();
    fs::remove(directory_ / kMadeName);
    fs::remove(directory_ / WorkLock::kFileName);
    // NFS keeps a removed file in sight for as long as it is open.
    lock_.reset();
    if (madeDirectory_ && fs::is_empty(directory_)) fs::remove(directory_);
  } catch (const std::exception& error) {
    logWarning("the work directory {} could not be tidied: {}", directory_.string(), error.what());
  }
}

void Checkpoint::removeLeftovers() const {
  // The tag of the process, then its outputs.
  const Paths drafts = pathsIn(directory_ / kDraftsName);
  for (std::size_t i = 1; i < drafts.size(); ++i) Draft::removeLeftover(drafts[i], drafts.front());
  fs::remove(directory_ / kDraftsName);
  for (const fs::path& entry : Paths(fs::directory_iterator(directory_), fs::directory_iterator())) {
    if (entry.filename().string().starts_with(kScratchPrefix)) fs::remove_all(entry);
  }
}

void Checkpoint::clear() const {
  fs::remove_all(directory_ / kRangesFolderName);
  // The mark of the end goes last, since it says that what remains is not to be trusted.
  syncPath(directory_);
  for (const char* name : {kEventsName, kClaimedName, kManifestName, kFinishedName}) fs::remove(directory_ / name);
}

void Checkpoint::record(const char* name, const std::string& text) const {
  writeWhole(scratch_ / name, text);
  syncPath(scratch_ / name);
  renameDurably(scratch_ / name, directory_ / name);
}

void Checkpoint::begin(std::uint64_t events) const {
  const std::string difference = firstDifference(textIfAny(directory_ / kEventsName), eventsLine(events));
  if (difference.empty()) return;
  if (!takenOver_.empty()) throw InputError("cannot resume from {}: {}", directory_.string(), difference);
  record(kEventsName, eventsLine(events));
}

bool Checkpoint::mayReplace(const fs::path& output) const {
  return std::ranges::count(pathsIn(directory_ / kClaimedName), output) != 0;
}

void Checkpoint::claimOutputs() const {
  std::string claimed;
  for (const fs::path& output : job_.outputs) {
    if (!fs::exists(output) || mayReplace(output)) claimed += pathLine(output);
  }
  record(kClaimedName, claimed);
}

std::string Checkpoint::outputList() const {
  std::string list;
  for (const fs::path& output : job_.outputs) {
    if (fs::exists(output)) list += pathLine(output);
  }
  return list;
}

void Checkpoint::finish(int status) {
  for (const fs::path& output : job_.outputs) {
    if (!fs::exists(output)) continue;
    syncPath(output);
    syncPath(output.parent_path());
  }
  record(kFinishedName, fmt::format("{}\n{}", status, outputList()));
  finished_ = status;
}

void Checkpoint::checkShared(const fs::path& scratch, const std::string& manifest, std::uint64_t events) {
  const fs::path directory = scratch.parent_path();
  if (std::error_code ignored; !fs::is_directory(scratch, ignored)) {
    throw InputError(
        "on {}, {} is not the work directory that rank 0 has made; --checkpoint must name a place on a file system "
        "that all ranks share",
        hostName(), directory.string());
  }
  const std::string difference = firstDifference(
      textIfAny(directory / kManifestName) + textIfAny(directory / kEventsName), manifest + eventsLine(events));
  if (!difference.empty()) throw InputError("the job on {} is not that of rank 0: {}", hostName(), difference);
}

}  // namespace hitstream
