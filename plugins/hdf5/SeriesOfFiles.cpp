#include <map>
#include <mutex>

#include "Destination.h"
#include "Rotation.h"
#include "hitstream/base/Log.h"
#include "hitstream/framework/state/Part.h"
#include "hitstream/io/Draft.h"
#include "hitstream/io/Publication.h"
#include "hitstream/results/hdf5/ResultReader.h"
#include "hitstream/results/hdf5/Series.h"

namespace hitstream::results {
namespace {
namespace fs = std::filesystem;

/// In a job that is done in ranges, a range writes whole members into its folder, and finish() gives them their names.
/// With a limit on the time, no event's member is known beforehand, so one thread writes them in turn.
class SeriesOfFiles : public Destination {
 public:
  SeriesOfFiles(Settings settings, std::uint64_t eventsPerFile, double secondsPerFile)
      : settings_(std::move(settings)), eventsPerFile_(secondsPerFile > 0 ? Writers::kEndless : eventsPerFile) {
    if (secondsPerFile > 0)
      rotation_.emplace(secondsPerFile, eventsPerFile, [this](std::uint64_t file) { return open(file); });
    if (settings_.path.filename().string().find('\n') != std::string::npos) {
      throw InputError("the name of a series cannot have a line break");
    }
    if (!settings_.gathers) return;
    const Draft trial(settings_.path, settings_.overwrite);
    for (const fs::path& member : existingMembers(settings_.path)) checkOutput(member, settings_.overwrite);
    if (settings_.divided || !fs::exists(settings_.path)) return;
    waiting_ = trial.temporary() / settings_.path.filename();
    logNote("{} stays until the job has finished; meanwhile the new series grows in {}", settings_.path.string(),
            trial.temporary().string());
  }

  bool admits(std::uint64_t ordinal) const override {
    return writers_.hasRoom(ordinal) && ordinal / eventsPerFile_ < writers_.closed() + kFilesAtOnce;
  }

  void submit(std::uint64_t ordinal, StoredEvent event) override {
    const std::size_t bytes = event.bytes();
    writers_.submit(ordinal / eventsPerFile_, ordinal % eventsPerFile_, std::move(event), bytes);
  }

  void locateRange(std::uint64_t first) override { firstMember_ = first / eventsPerFile_; }
  void beginRange(const fs::path& folder) override { folder_ = folder; }

  void endRange(const fs::path& folder) override {
    writers_.finish();
    savePart(folder, std::exchange(members_, {}));
  }

  void gather(const fs::path& folder) override {
    std::map<std::uint64_t, Member> members;
    loadPart(folder, members);
    for (const auto& [number, member] : members) {
      if (number != gathered_.size()) throw Error("{} does not start with a file of the series", folder.string());
      gathered_.push_back(placeInRange(folder, number));
    }
    members_.merge(members);
  }

  void finish(const InputIdentity& input, bool interrupted) override {
    writers_.finish();
    const fs::path place = Publication::placeOf(settings_.path);
    if (place == settings_.path) removeEarlierSeries();
    for (std::size_t i = 0; i < gathered_.size(); ++i) adopt(gathered_[i], memberPath(settings_.path, i));
    if (!waiting_.empty()) {
      for (std::size_t i = 0; i < members_.size(); ++i) fs::rename(memberPath(waiting_, i), memberPath(place, i));
      fs::remove(waiting_.parent_path());
    }
    std::vector<Member> members;
    Coverage covered;
    for (const auto& [number, member] : members_) covered += members.emplace_back(member).covered;
    settings_.provenance.complete(input, covered, interrupted);
    joinMembers(settings_.path, settings_.overwrite, settings_.contents, members, settings_.provenance);
  }

 private:
  static constexpr std::uint64_t kFilesAtOnce = 16;

  static fs::path placeInRange(const fs::path& folder, std::uint64_t member) {
    return folder / fmt::format("{}.h5", member);
  }

  /// Leaves the range whole, in case the job is killed now.
  static void adopt(const fs::path& file, const fs::path& place) {
    std::error_code error;
    fs::create_hard_link(file, Publication::placeOf(place), error);
    if (!error) return;
    Draft copy(place, false);
    fs::copy_file(file, copy.temporary(), fs::copy_options::overwrite_existing, error);
    if (error) copy.fail(error.value());
    copy.sync();
    copy.publish();
  }

  /// All of it goes before the first member comes, so that two series never mix.
  void removeEarlierSeries() {
    const std::scoped_lock lock(mutex_);
    if (!settings_.overwrite || std::exchange(earlierIsRemoved_, true)) return;
    if (joinsSeries(settings_.path)) fs::remove(settings_.path);
    removeMembers(settings_.path);
  }

  Writers::File open(std::uint64_t number) {
    if (!waiting_.empty()) makeDirectory(waiting_.parent_path());
    const fs::path path = settings_.divided ? placeInRange(folder_, number)
                                            : memberPath(waiting_.empty() ? settings_.path : waiting_, number);
    const auto file = std::make_shared<ResultWriter>(path, settings_.overwrite, settings_.contents);
    return {[file](StoredEvent& event) { file->append(event); }, [this, file, number] { close(*file, number); }};
  }

  Writers::File target(std::uint64_t file) {
    if (!rotation_) return open(firstMember_ + file);
    return {[&all = *rotation_](StoredEvent& event) { all.append(event); }, [&all = *rotation_] { all.close(); }};
  }

  void close(ResultWriter& file, std::uint64_t number) {
    // What identifies the input is known only once it has been read.
    Provenance provenance = settings_.provenance;
    provenance.complete({}, file.covered(), false);
    Member member{file.covered(), file.close(provenance)};
    if (!settings_.divided && waiting_.empty()) removeEarlierSeries();
    // finish() gives the last member its place together with the others.
    const Publication here(std::nullopt);
    file.publish();
    const std::scoped_lock lock(mutex_);
    members_.emplace(number, std::move(member));
  }

  Settings settings_;
  /// For one thread.
  std::uint64_t eventsPerFile_;
  /// Of the current range.
  std::uint64_t firstMember_ = 0;
  fs::path folder_;
  std::vector<fs::path> gathered_;
  /// Stands for the series until finish(), if it is to replace finished results.
  fs::path waiting_;

  std::mutex mutex_;
  bool earlierIsRemoved_ = false;
  std::map<std::uint64_t, Member> members_;
  std::optional<Rotation> rotation_;
  /// Last, so that its threads end first.
  Writers writers_{settings_.memory, eventsPerFile_, [this](std::uint64_t file) { return target(file); }};
};

}  // namespace

std::unique_ptr<Destination> seriesOfFiles(Destination::Settings settings, std::uint64_t eventsPerFile,
                                           double secondsPerFile) {
  return std::make_unique<SeriesOfFiles>(std::move(settings), eventsPerFile, secondsPerFile);
}

}  // namespace hitstream::results
