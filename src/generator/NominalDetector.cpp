#include "hitstream/generator/NominalDetector.h"

#include <toml++/toml.h>

#include <algorithm>

#include "hitstream/base/Error.h"
#include "hitstream/generator/Random.h"

namespace hitstream::generator {
namespace {

using Node = toml::node_view<const toml::node>;

constexpr double kDegree = math::kPi / 180;
constexpr Vector kBeamAxis{0, 0, 1};

double number(Node table, std::string_view key) {
  const auto value = table[key].value<double>();
  if (!value) throw InputError("the number {} is missing", key);
  return *value;
}

unsigned count(Node table, std::string_view key) {
  const auto value = table[key].value<unsigned>();
  if (!value || *value == 0 || *value > pixel::kModules) throw InputError("the count {} is missing or wrong", key);
  return *value;
}

std::vector<Node> list(Node table, std::string_view key) {
  const toml::array* array = table[key].as_array();
  if (array == nullptr) throw InputError("the list {} is missing", key);
  std::vector<Node> nodes;
  for (const toml::node& node : *array) nodes.emplace_back(node);
  return nodes;
}

std::array<float, 3> threeNumbers(Node table, std::string_view key) {
  std::array<float, 3> values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = table[key][i].value<double>();
    if (!value) throw InputError("{} is not a list of three numbers", key);
    values[i] = static_cast<float>(*value);
  }
  return values;
}

constexpr std::uint32_t kTracker = 1U << 28;

/// All arguments count from 1.
std::uint32_t barrelId(unsigned layer, unsigned ladder, unsigned position) {
  return kTracker | 1U << 25 | layer << 20 | ladder << 12 | position << 2;
}

std::uint32_t forwardId(bool positiveZ, unsigned disk, unsigned blade, unsigned panel) {
  return kTracker | 2U << 25 | (positiveZ ? 2U : 1U) << 23 | disk << 18 | blade << 12 | panel << 10 | 1U << 2;
}

struct Placement {
  Vector centre;
  Vector axisY;
  Vector normal;
};

/// Adds modules in the order of their indices, and cables each to the next free links.
class Assembly {
 public:
  Assembly(Node root, Conditions& conditions) : root_(root), conditions_(conditions) {}

  void build() {
    unsigned layer = 0;
    for (const Node description : list(root_["barrel"], "layers")) addBarrelLayer(description, ++layer);
    for (const bool positiveZ : {true, false}) {
      for (unsigned disk = 1; disk <= kDisksPerSide; ++disk) addDisk(positiveZ, disk);
    }
    const auto& starts = conditions_.geometry.layerStart;
    if (starts[1] != pixel::kLayer1Modules || starts[pixel::kBarrelLayers] != pixel::kBarrelModules ||
        starts.back() != pixel::kModules) {
      throw InputError("the layers do not have the numbers of modules of the Phase-1 detector");
    }
  }

 private:
  void addBarrelLayer(Node layer, unsigned layerNumber) {
    const Node barrel = root_["barrel"];
    const unsigned ladders = count(layer, "ladders");
    for (unsigned ladder = 0; ladder < ladders; ++ladder) {
      const Vector outwards = turn({1, 0, 0}, math::sinCos(2 * math::kPi * (ladder + 0.5) / ladders));
      const double side = ladder % 2 == 0 ? 1 : -1;
      const double radius = number(layer, "radius") + side * number(barrel, "stagger");
      for (unsigned position = 0; position < kModulesPerLadder; ++position) {
        const double z = (position + 0.5 - 0.5 * kModulesPerLadder) * number(barrel, "module_spacing");
        addModule(barrel, layer, barrelId(layerNumber, ladder + 1, position + 1),
                  {radius * outwards + z * kBeamAxis, -1 * kBeamAxis, side * outwards});
      }
    }
    endLayer();
  }

  void addDisk(bool positiveZ, unsigned disk) {
    const Node forward = root_["forward"];
    const double z = threeNumbers(forward, "disks")[disk - 1];
    unsigned bladeNumber = 0;
    for (const Node ring : list(forward, "rings")) {
      const unsigned panels = 2 * count(ring, "blades");
      for (unsigned panel = 0; panel < panels; ++panel) {
        const bool front = panel % 2 == 0;
        if (front) ++bladeNumber;
        addModule(forward, ring, forwardId(positiveZ, disk, bladeNumber, front ? 1 : 2),
                  placePanel(ring, positiveZ ? z : -z, 2 * math::kPi * (panel + 0.5) / panels, front));
      }
    }
    endLayer();
  }

  Placement placePanel(Node ring, double diskZ, double azimuth, bool front) const {
    const Vector away = (diskZ > 0 ? 1 : -1) * kBeamAxis;
    const Vector outwards = turn({1, 0, 0}, math::sinCos(azimuth));
    const auto tilt = math::sinCos(kDegree * number(ring, "tilt"));
    const auto rotation = math::sinCos(kDegree * number(root_["forward"], "blade_rotation"));
    const Vector axisY = tilt.cos * outwards - tilt.sin * away;
    const Vector unturned = tilt.cos * away + tilt.sin * outwards;
    const Vector normal = (front ? -1 : 1) * (rotation.cos * unturned + rotation.sin * cross(axisY, unturned));
    const Vector blade = number(ring, "radius") * outwards + diskZ * kBeamAxis + number(ring, "z_offset") * away;
    return {blade + 0.5 * number(root_["forward"], "blade_thickness") * normal, axisY, normal};
  }

  /// `part` is the barrel or the forward detector, and `group` a layer or ring of it.
  void addModule(Node part, Node group, std::uint32_t id, const Placement& place) {
    const double thickness = number(part, "thickness");
    const Vector axisX = cross(place.axisY, place.normal);
    const Vector drift = thickness * number(root_["sensor"], "lorentz_tangent") * cross(kBeamAxis, place.normal);
    const auto response = [&](Vector axis, std::string_view pitch, std::string_view errorsKey) {
      const auto errors = threeNumbers(group, errorsKey);
      const auto width = static_cast<float>(dot(drift, axis));
      return pixel::AxisResponse{static_cast<float>(number(root_["sensor"], pitch)),
                                 width / 2,
                                 width,
                                 static_cast<float>(-dot(place.centre, axis)),
                                 errors[0],
                                 errors[1],
                                 errors[2]};
    };
    cable(id, count(group, "links_per_module"));
    conditions_.geometry.modules.push_back(
        {response(axisX, "pitch_x", "errors_x"), response(place.axisY, "pitch_y", "errors_y"), narrow(axisX),
         narrow(place.axisY), narrow(place.normal), narrow(place.centre), static_cast<float>(thickness),
         static_cast<float>(-dot(place.centre, place.normal)), id});
  }

  /// Cables the next module. All its links go to one FED, so that its words form one run.
  void cable(std::uint32_t id, unsigned links) {
    if (links == 1 || pixel::kRocsPerModule % links != 0) throw InputError("links_per_module is not 2, 4, 8 or 16");
    auto& feds = conditions_.feds.ids;
    if (feds.empty() || linksInUse_ + links > pixel::kLinksPerFed) {
      if (feds.size() == pixel::kFeds - 1) throw InputError("the modules need too many FEDs");
      feds.push_back(pixel::kFirstFed + static_cast<unsigned>(feds.size()));
      linksInUse_ = 0;
    }
    const unsigned rocsPerLink = pixel::kRocsPerModule / links;
    const auto module = static_cast<std::uint32_t>(conditions_.geometry.modules.size());
    for (unsigned position = 0; position < pixel::kRocsPerModule; ++position) {
      const unsigned channel = pixel::channelIndex(
          feds.back() - pixel::kFirstFed, linksInUse_ + position / rocsPerLink + 1, position % rocsPerLink + 1);
      conditions_.cabling.channels[channel] = {id, module, position, false};
    }
    linksInUse_ += links;
  }

  void endLayer() {
    if (layers_ == pixel::kLayers) throw InputError("there are more than {} layers", pixel::kLayers);
    conditions_.geometry.layerStart[++layers_] = static_cast<std::uint32_t>(conditions_.geometry.modules.size());
  }

  Node root_;
  Conditions& conditions_;
  unsigned layers_ = 0;
  unsigned linksInUse_ = 0;
};

/// The calibration is a property of the detector, so it does not depend on a job's seed.
pixel::Gains drawGains(Node calibration) {
  constexpr float kHighestPedestal = 255;
  constexpr float kHighestGain = 10;
  constexpr std::uint32_t kCodesPerColumn = pixel::kRows / pixel::kRocRows;
  constexpr std::uint32_t kCodesPerModule = kCodesPerColumn * pixel::kColumns;
  pixel::Gains gains;
  gains.scale = {
      0, 0, kHighestPedestal / kGainSteps, kHighestGain / kGainSteps, pixel::kRocRows, kGainSteps + 2, kGainSteps + 1};
  for (unsigned module = 0; module < pixel::kModules; ++module) {
    gains.modules.push_back({module * kCodesPerModule, kCodesPerColumn});
  }
  gains.codes.resize(std::size_t{pixel::kModules} * kCodesPerModule);

  Random random(0, 0);
  const auto fill = [&](std::uint8_t pixel::GainCodes::* field, double mean, double spread, double step) {
    for (pixel::GainCodes& codes : gains.codes) {
      const double code = (mean + random.gaussian(spread)) / step;
      codes.*field = static_cast<std::uint8_t>(math::nearest(std::clamp<double>(code, 0, kGainSteps)));
    }
  };
  fill(&pixel::GainCodes::gain, number(calibration, "gain"), number(calibration, "gain_spread"), gains.scale.gainStep);
  fill(&pixel::GainCodes::pedestal, number(calibration, "pedestal"), number(calibration, "pedestal_spread"),
       gains.scale.pedestalStep);
  return gains;
}

toml::table parse(std::string_view description) {
  try {
    return toml::parse(description);
  } catch (const toml::parse_error& error) {
    throw InputError("line {}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace

Conditions buildDetector(std::string_view description) try {
  const toml::table table = parse(description);
  const Node root(table);
  Conditions conditions;
  Assembly(root, conditions).build();
  conditions.gains = drawGains(root["calibration"]);
  const auto width = static_cast<float>(number(root["beam"], "width"));
  conditions.beamSpot = {{0, 0, 0}, static_cast<float>(number(root["beam"], "length")), width, width};
  return conditions;
} catch (...) {
  rethrowWithContext("the description of the detector");
}

}  // namespace hitstream::generator
