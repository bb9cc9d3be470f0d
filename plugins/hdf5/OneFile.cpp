#include <optional>

#include "Destination.h"
#include "hitstream/framework/state/Part.h"
#include "hitstream/io/Publication.h"
#include "hitstream/results/hdf5/ResultReader.h"
#include "hitstream/results/hdf5/Series.h"

namespace hitstream::results {
namespace {

/// In a job that is done in ranges, the events go to the file by way of parts.
class OneFile : public Destination {
 public:
  explicit OneFile(Settings settings) : settings_(std::move(settings)) {
    if (settings_.gathers) file();
    // That was a trial: a job that is killed leaves no draft behind.
    if (settings_.divided) file_.reset();
  }

  bool admits(std::uint64_t ordinal) const override { return writer_.hasRoom(ordinal); }

  void submit(std::uint64_t ordinal, StoredEvent event) override {
    const std::size_t bytes = event.bytes();
    writer_.submit(0, ordinal, std::move(event), bytes);
  }

  void beginRange(const std::filesystem::path& folder) override { part_.emplace(folder); }

  void endRange(const std::filesystem::path& /*folder*/) override {
    writer_.finish();
    part_.value().close();
  }

  void gather(const std::filesystem::path& folder) override {
    PartReader part(folder);
    for (StoredEvent event; part.read(event);) file().append(event);
  }

  void finish(const InputIdentity& input, bool interrupted) override {
    writer_.finish();
    settings_.provenance.complete(input, file().covered(), interrupted);
    file().close(settings_.provenance);
    const bool replacesSeries = joinsSeries(Publication::placeOf(settings_.path));
    file().publish();
    if (replacesSeries) removeMembers(settings_.path);
  }

 private:
  ResultWriter& file() {
    return file_ ? *file_ : file_.emplace(settings_.path, settings_.overwrite, settings_.contents);
  }

  Writers::File target() {
    if (part_) return {[&part = *part_](const StoredEvent& event) { part.write(event); }};
    return {[&writer = file()](StoredEvent& event) { writer.append(event); }};
  }

  Settings settings_;
  std::optional<ResultWriter> file_;
  std::optional<PartWriter> part_;
  /// Last, so that its thread ends first.
  Writers writer_{settings_.memory, Writers::kEndless, [this](std::uint64_t /*only*/) { return target(); }};
};

}  // namespace

std::unique_ptr<Destination> oneFile(Destination::Settings settings) {
  return std::make_unique<OneFile>(std::move(settings));
}

}  // namespace hitstream::results
