#include <charconv>
#include <filesystem>
#include <sstream>

#include "hitstream/base/Coverage.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/phase1/Alignment.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/Gains.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/phase1/Page.h"
#include "hitstream/tracker/BeamSpot.h"

namespace hitstream::pixel {
namespace {
namespace fs = std::filesystem;

/// Provides a condition from its file in the data directory.
template <class T>
class FromFile : public Module {
 public:
  void begin() override { condition_.set(T::read(file_)); }

 protected:
  Provides<T> condition_ = provided();
  fs::path data_ = parameter<std::string>("data", "", {"the data directory"});
  fs::path file_ = usesFile({FileUse::Kind::Input, data_ / T::kFileName});
};

class AlignedGeometry : public FromFile<Geometry> {
 public:
  void begin() override {
    Geometry geometry = Geometry::read(file_);
    if (!alignment_.empty()) align(geometry, alignment_);
    condition_.set(std::move(geometry));
  }

 private:
  fs::path alignment_ = inputFile("alignment", "", {"a table of shifts and rotations of modules or layers"});
};

class Cabling : public FromFile<CablingMap> {
 public:
  Cabling() {
    auto list = parameter<std::string>("deadModules", "", {"modules that are not to be unpacked, as in 7,96-319"});
    for (std::size_t comma = 0; (comma = list.find(", ")) != std::string::npos;) list.erase(comma + 1, 1);
    try {
      dead_ = Coverage(list);
    } catch (const InputError&) {
      throw SettingError("deadModules", fmt::format("'deadModules' must be a list like 7,96-319, not '{:.40}'", list));
    }
    if (dead_.empty() || dead_.runs().rbegin()->second < kModules) return;
    throw SettingError("deadModules", fmt::format("'deadModules' names module {}, but the last is {}",
                                                  dead_.runs().rbegin()->second, kModules - 1));
  }

  void begin() override {
    CablingMap cabling = CablingMap::read(file_);
    for (Channel& channel : cabling.channels) {
      if (dead_.contains(channel.module)) channel.masked = channel.skipped = true;
    }
    condition_.set(std::move(cabling));
  }

 private:
  Coverage dead_;
};

class BeamProvider : public Module {
 protected:
  /// `source` starts any message.
  void provide(BeamSpot spot, const std::string& source, std::uint64_t firstEvent = 1) {
    constexpr float kLargest = 1e4F;
    if (!tilt_) spot.slopeX = spot.slopeY = 0;
    const auto check = [&](const char* name, float value, float low, float high) {
      if (!tilt_ || (value >= low && value <= high)) return;
      throw InputError("{}: the beam's {} is {}, which is not from {} to {}", source, name, value, low, high);
    };
    for (const float slope : {spot.slopeX, spot.slopeY})
      check("slope", slope, -BeamSpot::kSteepest, BeamSpot::kSteepest);
    for (const float size : {spot.sigmaZ, spot.widthX, spot.widthY}) check("length or width", size, 0, kLargest);
    beamSpot_.set(spot, firstEvent);
  }

  fs::path file_ = inputFile("file", "", {"a beam spot, as --writeBeamSpot writes, in place of the usual one"});

 private:
  Provides<BeamSpot> beamSpot_ = provided();
  bool tilt_ = parameter("tilt", false, {"follow the beam's slopes, and check those and its size"});
};

class BeamSpots : public BeamProvider {
 public:
  BeamSpots() {
    if (file_.empty()) file_ = usesFile({FileUse::Kind::Input, data_ / BeamSpot::kFileName});
    std::istringstream list(parameter<std::string>(
        "changes", "",
        {"later beam spots, as in 101=a.bin,201=b.bin: a first event and a file in the data directory"}));
    for (std::string change; std::getline(list >> std::ws, change, ',');) {
      std::uint64_t first = 0;
      const auto [end, error] = std::from_chars(change.data(), change.data() + change.size(), first);
      if (error != std::errc{} || *end != '=' || first < 2) {
        throw SettingError(
            "changes", fmt::format("the change '{}' is not of the form EVENT=FILE, with an event from 2 up", change));
      }
      changes_.emplace_back(first, usesFile({FileUse::Kind::Input, data_ / (end + 1)}));
    }
  }

  void begin() override {
    provide(BeamSpot::read(file_), file_);
    for (const auto& [first, file] : changes_) provide(BeamSpot::read(file), file, first);
  }

 private:
  fs::path data_ = parameter<std::string>("data", "", {"the data directory"});
  std::vector<std::pair<std::uint64_t, fs::path>> changes_;
};

class DetectorPage : public Module {
 public:
  DetectorPage() {
    if (field_.size() > 1) throw SettingError("field", "the parameter 'field' is one number; a table goes on the page");
  }

  void begin() override {
    Detector detector = Detector::read(file_);
    if (!field_.empty()) detector.field = {{0, field_.front()}};
    detector_.set(std::move(detector));
  }

 private:
  Provides<Detector> detector_ = provided();
  std::string name_ = parameter<std::string>("name", kPhase1Page, {"a shipped detector, or the file of a page"});
  fs::path file_ = usesFile({FileUse::Kind::Input, Detector::locate(name_)});
  std::vector<float> field_ =
      parameter("field", std::vector<float>{},
                {"a uniform field in place of the page's", "T", -Detector::kMaxTesla, Detector::kMaxTesla});
};

class BeamOfPage : public BeamProvider {
 public:
  void begin() override { provide(file_.empty() ? detector_.constant().beam : BeamSpot::read(file_), file_); }

 private:
  Needs<Detector> detector_ = condition();
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  using namespace hitstream::pixel;
  registry.add<FromFile<FedList>>("FedListFile", "provides the FEDs to unpack, from fedIds.bin");
  registry.add<Cabling>("CablingFile", "provides the cabling, from cablingMap.bin");
  registry.add<FromFile<Gains>>("GainsFile", "provides the charge calibration, from gain.bin");
  registry.add<AlignedGeometry>("GeometryFile", "provides the modules' places and response, from cpefast.bin");
  registry.add<BeamSpots>("BeamSpotFile", "provides the beam spot, from beamspot.bin and any later versions");
  registry.add<DetectorPage>("DetectorPage", "provides the layers and the field, from the page of a detector");
  registry.add<BeamOfPage>("BeamOfPage", "provides the beam spot, from the page of the detector");
}
