// Reads every file of a data directory as a job would.

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "hitstream/cli/tools/inspect/Inspect.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/FileNames.h"
#include "hitstream/phase1/Fragment.h"
#include "hitstream/phase1/Gains.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/phase1/RawFile.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::inspect {
namespace fs = std::filesystem;

namespace {
using namespace pixel;

class DataDirectory {
 public:
  explicit DataDirectory(fs::path directory) : directory_(std::move(directory)) {}

  bool holds(const char* file) const { return fs::exists(fs::symlink_status(directory_ / file)); }

  std::string feds() {
    feds_ = read<FedList>();
    return fmt::format("{} FEDs", feds_->ids.size());
  }

  std::string cabling() const {
    const auto channels = read<CablingMap>().channels;
    const auto masked = std::ranges::count_if(channels, [](const Channel& c) { return c.connected() && c.masked; });
    return fmt::format("{} ROCs, {} of them masked", std::ranges::count_if(channels, &Channel::connected), masked);
  }

  std::string gains() const {
    const auto gains = read<Gains>();
    const auto unusable = std::ranges::count_if(gains.codes, [&](GainCodes c) { return !gains.scale.usable(c); });
    return fmt::format("{} calibrations, {} of them dead or noisy", gains.codes.size(), unusable);
  }

  std::string geometry() const { return fmt::format("{} modules", read<Geometry>().modules.size()); }

  std::string beamSpot() const {
    const Vector3 position = read<BeamSpot>().position;
    return fmt::format("at ({:g}, {:g}, {:g}) cm", position.x, position.y, position.z);
  }

  /// Damaged fragments are no fault of the file: a detector sends them, and a job goes on.
  std::string raw() {
    const RawFile file(directory_ / kRawFileName);
    std::string damage;
    std::size_t errors = 0;
    for (const RawEvent& event : file.events()) {
      FragmentErrors found;
      words_.push_back(payloadWords(event, found));
      if (errors == 0 && !found.empty()) {
        damage = fmt::format("event {}, FED {}: {}", words_.size(), found[0].fedId, describe(found[0].type));
      }
      errors += found.size();
    }
    const auto [least, most] = std::ranges::minmax(words_);
    return fmt::format("{} events of {} to {} payload words, {} on average{}", words_.size(), least, most,
                       std::reduce(words_.begin(), words_.end()) / words_.size(),
                       errors == 0 ? "" : fmt::format("; {} fragment errors, the first in {}", errors, damage));
  }

  std::string expectedCounts() const {
    if (std::ranges::none_of(kCountFileNames, [&](const char* file) { return holds(file); })) {
      return "none, so --validation cannot be used";
    }
    const auto counts = readExpectedCounts(directory_, words_.empty() ? std::nullopt : std::optional(words_.size()));
    for (std::size_t i = 0; feds_ && i < words_.size(); ++i) {
      if (counts[i].digis == words_[i]) continue;
      throw InputError("they are not those of {}: event {} has {} payload words, but {} expects {}", kRawFileName,
                       i + 1, words_[i], kClusterCountsFileName, counts[i].digis);
    }
    const auto mean = [&](std::uint32_t EventCounts::* field) {
      double sum = 0;
      for (const EventCounts& event : counts) sum += event.*field;
      return sum / static_cast<double>(std::max<std::size_t>(counts.size(), 1));
    };
    return fmt::format("{} events, with {:.0f} clusters, {:.0f} ntuplets and {:.1f} vertices on average", counts.size(),
                       mean(&EventCounts::clusters), mean(&EventCounts::tracks), mean(&EventCounts::vertices));
  }

  /// 0 if the raw data are broken.
  std::size_t events() const { return words_.size(); }

 private:
  template <class T>
  T read() const {
    return T::read(directory_ / T::kFileName);
  }

  /// Of the listed FEDs, or of all if the list is broken.
  std::size_t payloadWords(const RawEvent& event, FragmentErrors& errors) const {
    std::array<std::span<const std::byte>, kFeds> fragments{};
    event.forEachFragment([&](unsigned fedId, std::span<const std::byte> fragment) {
      const bool listed = !feds_ || std::ranges::find(feds_->ids, fedId) != feds_->ids.end();
      if (listed && fedId - kFirstFed < kFeds) fragments[fedId - kFirstFed] = fragment;
    });
    std::size_t bytes = 0;
    for (unsigned i = 0; i < kFeds; ++i) bytes += payloadOf(kFirstFed + i, fragments[i], errors).size();
    return bytes / sizeof(std::uint32_t);
  }

  fs::path directory_;
  std::optional<FedList> feds_;
  /// Of each event; empty if the raw data are broken.
  std::vector<std::size_t> words_;
};

}  // namespace

void inspectDataDirectory(const fs::path& directory, Findings& findings) {
  DataDirectory data(directory);
  const auto holds = [&](const char* file) { return data.holds(file); };
  if (std::ranges::none_of(std::array{kRawFileName, FedList::kFileName, CablingMap::kFileName, Gains::kFileName,
                                      Geometry::kFileName, BeamSpot::kFileName},
                           holds)) {
    if (holdsTruth(directory)) {
      report("Truth in {}", directory.string());
      inspectTruth(directory, 0, findings);
      return;
    }
    throw InputError("{} is not a data directory: it has neither {} nor any conditions", directory.string(),
                     kRawFileName);
  }
  report("Data directory {}", directory.string());
  findings.examine(FedList::kFileName, [&] { return data.feds(); });
  findings.examine(CablingMap::kFileName, [&] { return data.cabling(); });
  findings.examine(Gains::kFileName, [&] { return data.gains(); });
  findings.examine(Geometry::kFileName, [&] { return data.geometry(); });
  findings.examine(BeamSpot::kFileName, [&] { return data.beamSpot(); });
  findings.examine(kRawFileName, [&] { return data.raw(); });
  findings.examine("expected counts", [&] { return data.expectedCounts(); });
  if (holdsTruth(directory)) {
    inspectTruth(directory, data.events(), findings);
  } else {
    Findings::note("truth", "none");
  }
}

}  // namespace hitstream::inspect
