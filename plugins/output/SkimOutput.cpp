#include <optional>

#include "Modules.h"
#include "hitstream/framework/state/Divisible.h"
#include "hitstream/framework/state/Part.h"
#include "hitstream/phase1/Skim.h"
#include "hitstream/results/WriterThreads.h"

namespace hitstream::pixel {
namespace {

/// Writes the raw data of the timed events that reach it. Workers copy or compress them.
class SkimOutput : public Module, public Divisible {
 public:
  SkimOutput() {
    if (path_.empty()) throw SettingError("file", "'file' is empty");
    usesFile({FileUse::Kind::Output, path_, overwrite_});
    usesFile({FileUse::Kind::Output, SkimList::placeFor(path_), overwrite_});
  }

  void divide(bool gathers) override {
    divided_ = true;
    gathers_ = gathers;
  }

  void begin() override {
    if (gathers_) file();
    // That was a trial: a bad path fails before the first event, but a job that is killed leaves no draft behind.
    if (divided_) file_.reset();
  }

  bool admits(std::uint64_t ordinal) const override { return writer_.hasRoom(ordinal); }

  void produce(Step& step) const {
    if (step.event().warmUp) return;
    SkimmedEvent event(path_, step.event().number, step.get(raw_));
    const std::size_t bytes = event.stored.capacity();
    writer_.submit(0, step.event().ordinal, std::move(event), bytes);
  }

  void skip(Step& step, Skipped /*why*/) const {
    if (!step.event().warmUp) writer_.submit(0, step.event().ordinal, {}, 0);
  }

  void beginRange(const std::filesystem::path& folder) override { part_.emplace(folder); }

  void endRange(const std::filesystem::path& /*folder*/) override {
    writer_.finish();
    part_.value().close();
  }

  void gather(const std::filesystem::path& folder) override {
    PartReader part(folder);
    for (SkimmedEvent event; part.read(event);) file().append(event);
  }

  void finish(const JobEnd& /*end*/) override {
    writer_.finish();
    file().commit();
  }

 private:
  using Writer = results::WriterThreads<SkimmedEvent>;
  static constexpr std::size_t kBufferBytes = std::size_t{128} << 20;

  SkimWriter& file() { return file_ ? *file_ : file_.emplace(path_, overwrite_); }

  void write(const SkimmedEvent& event) {
    if (event.stored.empty()) return;
    if (part_) return part_->write(event);
    file().append(event);
  }

  Reads<RawEvent> raw_ = input("raw");
  std::filesystem::path path_ =
      parameter<std::string>("file", "skim.bin", incidental({"the file to write; compressed if it ends in .zst"}));
  bool overwrite_ = parameter("overwrite", false, incidental({"replace an existing file"}));
  bool divided_ = false;
  bool gathers_ = true;
  std::optional<SkimWriter> file_;
  std::optional<PartWriter> part_;
  /// Last, so that its thread ends first.
  mutable Writer writer_{kBufferBytes, Writer::kEndless, [this](std::uint64_t /*only*/) {
                           return Writer::File{[this](const SkimmedEvent& event) { write(event); }};
                         }};
};

}  // namespace

void addSkimOutput(Registry& registry) {
  registry.add<SkimOutput>("SkimOutput", "writes the raw data of the selected events, and their numbers");
}

}  // namespace hitstream::pixel
