#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/EventList.h"
#include "base/Files.h"
#include "base/Log.h"
#include "framework/Plugin.h"
#include "pixel/BeamSpot.h"
#include "pixel/CablingMap.h"
#include "pixel/FedList.h"
#include "pixel/Gains.h"
#include "pixel/RawFile.h"

namespace hitstream::pixel {
namespace {
namespace fs = std::filesystem;

bool hasFragments(const RawEvent& event) { return event.bytes().size() > sizeof(std::uint32_t); }

/// Holds raw.bin in memory. Event k is entry (k - 1) modulo the number in the file.
class RawSource : public Source {
 public:
  void begin() override {
    if (!chosenText_.empty()) chosen_.emplace(chosenText_);
    if (!saveFailed_.empty() && fs::exists(saveFailed_ / kRawFileName)) {
      throw InputError("{} already holds a {}; failed events need a directory of their own", saveFailed_.string(),
                       kRawFileName);
    }
    const fs::path path = data_ / kRawFileName;
    const std::vector<RawEvent>& events = file_.emplace(path).events();
    if (std::ranges::none_of(events, hasFragments)) {
      report("Warning: no event in {} has any fragment; is it filled with zeros?", path.string());
    }
    const std::uint64_t last = chosen_ ? (*chosen_)[chosen_->size() - 1] : 0;
    if (last > events.size()) {
      report("Note: {} holds {} events, so higher numbers wrap around: event {} is its event {}", path.string(),
             events.size(), last, (last - 1) % events.size() + 1);
    }
  }

  std::optional<std::uint64_t> size() const override { return chosen_ ? chosen_->size() : entries(); }
  std::optional<std::uint64_t> entries() const override { return file_->events().size(); }

  EventId identify(std::uint64_t ordinal) const override {
    const std::uint64_t number = chosen_ ? (*chosen_)[ordinal % chosen_->size()] : ordinal + 1;
    return {number, (number - 1) % file_->events().size()};
  }

  void produce(Step& step) const { step.put(raw_, file_->events()[step.event().entry]); }

  void failed(std::span<const EventId> events) override {
    if (saveFailed_.empty() || events.empty()) return;
    makeDirectory(saveFailed_);
    for (const char* name :
         {FedList::kFileName, CablingMap::kFileName, Gains::kFileName, Geometry::kFileName, BeamSpot::kFileName}) {
      if (!fs::exists(data_ / name)) continue;
      OutputFile copy(saveFailed_ / name);
      copy.write(readFile(data_ / name));
      copy.commit();
    }
    OutputFile raw(saveFailed_ / kRawFileName);
    std::string numbers;
    for (const EventId& event : events) {
      raw.write(file_->events()[event.entry].bytes());
      numbers += fmt::format("{}{}", numbers.empty() ? "" : ",", event.number);
    }
    raw.commit();
    report("The events in flight ({}) are saved, in that order, as the data directory {}", numbers,
           saveFailed_.string());
    report("Only the five conditions files of {} are saved with them: no module's own data, and no later beam spot",
           data_.string());
  }

 private:
  Writes<RawEvent> raw_ = output("raw");
  fs::path data_ = parameter<std::string>("data", "", {"the data directory"});
  std::string chosenText_ = parameter<std::string>("events", "", {"the events to run, such as 3,7-9; empty for all"});
  fs::path saveFailed_ = parameter<std::string>("saveFailed", "", {"where to save the events in flight at a failure"});
  std::optional<EventList> chosen_;
  std::optional<RawFile> file_;
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::RawSource>("RawSource", "delivers the events of raw.bin from memory");
}
