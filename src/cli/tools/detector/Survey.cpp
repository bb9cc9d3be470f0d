#include "hitstream/cli/tools/detector/Survey.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "hitstream/base/Error.h"
#include "hitstream/base/Log.h"
#include "hitstream/io/TextTable.h"

namespace hitstream::survey {
namespace {
using Naming = Survey::Naming;
using pixel::Detector;

constexpr std::size_t kSampledHits = 2'000'000;
constexpr std::uint64_t kFewestHitsOfLayer = 3;
/// In cm. Modules are in different layers if a gap this wide, in r or z, parts those before from those after.
constexpr double kLeastGap = 1;
constexpr double kFarthest = 5000;

struct Interval {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(Interval other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
  double width() const { return high - low; }
  double middle() const { return (low + high) / 2; }
  double gapTo(Interval other) const { return std::max(other.low - high, low - other.high); }
};

/// Where some hits lie.
struct Region {
  Interval r;
  Interval z;
  Interval distanceInZ;
  std::uint64_t hits = 0;

  Region& operator+=(const Region& other) {
    r.add(other.r);
    z.add(other.z);
    distanceInZ.add(other.distanceInZ);
    hits += other.hits;
    return *this;
  }
};

/// A volume and an id; or 0, and a layer or a module.
using Name = std::pair<std::int32_t, std::int32_t>;

/// The hits that have one name.
struct Part {
  Name name;
  Region region{};
  /// Its place among the layers, unless it is left out.
  std::optional<std::uint32_t> layer{};
};

class Reader {
 public:
  Reader(std::string_view unitName, double unit, const std::vector<std::uint32_t>& volumes)
      : columns_{{{"x", true, unitName},
                  {"y", true, unitName},
                  {"z", true, unitName},
                  {"volume_id", false},
                  {"layer_id", false},
                  {"layer", false},
                  {"module", false},
                  {"event", false},
                  {"event_id", false}}},
        unit_(unit),
        volumes_(volumes) {}

  void read(const std::filesystem::path& path) {
    TextTable table(path, columns_);
    const Naming naming = namingOf(table, path);
    if (!parts_.empty() && naming != survey_.naming) {
      throw InputError("{} names its layers by other columns than the files before it", path.string());
    }
    survey_.naming = naming;
    const Column eventColumn = table.hasColumn(Event) ? Event : EventId;
    std::map<std::string, std::uint32_t> events;
    while (table.next()) {
      const double x = unit_ * table.real64(X);
      const double y = unit_ * table.real64(Y);
      const double z = unit_ * table.real64(Z);
      const double r = std::hypot(x, y);
      if (std::max(r, std::abs(z)) > kFarthest) table.fail("the hit is over 50 m away; is --unit right?");
      const std::optional<std::uint32_t> part = partOf(table);
      if (!part) continue;
      parts_[*part].region += {{r, r}, {z, z}, {std::abs(z), std::abs(z)}, 1};
      ++survey_.hits;
      if (survey_.sample.size() == kSampledHits) continue;
      const auto [event, isNew] = events.try_emplace(std::string(table.text(eventColumn)), events_);
      if (isNew) ++events_;
      survey_.sample.push_back(
          {event->second, *part, static_cast<float>(r), static_cast<float>(std::atan2(y, x)), static_cast<float>(z)});
    }
  }

  /// `source` starts every message.
  Survey finish(const std::string& source) {
    for (const std::uint32_t volume : volumes_) {
      if (seenVolumes_.contains(volume)) continue;
      throw InputError("{}: no hit is in volume {}; the volumes are {}", source, volume, fmt::join(seenVolumes_, ", "));
    }
    std::vector<Part*> sorted;
    sorted.reserve(indices_.size());
    for (const auto& [name, index] : indices_) sorted.push_back(&parts_[index]);
    for (const std::span<Part*> group : groupsOf(sorted)) addLayer(source, group);
    if (survey_.layers.empty()) throw InputError("{}: there are too few hits to show a layer", source);
    std::erase_if(survey_.sample, [&](const SampledHit& hit) { return !parts_[hit.layer].layer; });
    for (SampledHit& hit : survey_.sample) hit.layer = parts_[hit.layer].layer.value_or(0);
    return std::move(survey_);
  }

 private:
  enum Column : std::uint8_t { X, Y, Z, Volume, Id, Layer, Module, Event, EventId };

  Naming namingOf(const TextTable& table, const std::filesystem::path& path) const {
    if (table.hasColumn(Volume) && table.hasColumn(Id)) return Naming::VolumeAndId;
    if (!volumes_.empty()) throw InputError("{}: --volumes needs the columns volume_id and layer_id", path.string());
    if (table.hasColumn(Layer)) return Naming::Layer;
    if (table.hasColumn(Module)) return Naming::Module;
    throw InputError("{}: hits need a column module, or layer, or both volume_id and layer_id", path.string());
  }

  /// None for a hit outside the chosen volumes.
  std::optional<std::uint32_t> partOf(TextTable& table) {
    const auto number = [&](Column column) {
      return static_cast<std::int32_t>(table.integer(column, 0, column == Module ? UINT16_MAX : INT32_MAX));
    };
    Name name{0, 0};
    if (survey_.naming == Naming::VolumeAndId) {
      name = {number(Volume), number(Id)};
      const auto volume = static_cast<std::uint32_t>(name.first);
      if (seenVolumes_.size() < Detector::kMaxLayers) seenVolumes_.insert(volume);
      if (!volumes_.empty() && std::ranges::count(volumes_, volume) == 0) return std::nullopt;
      seenVolumes_.insert(volume);
    } else {
      name.second = number(survey_.naming == Naming::Layer ? Layer : Module);
    }
    const auto [entry, isNew] = indices_.try_emplace(name, static_cast<std::uint32_t>(parts_.size()));
    if (isNew) parts_.push_back({name});
    if (survey_.naming != Naming::Module && parts_.size() > Detector::kMaxLayers) {
      table.fail(fmt::format("the hits name more than the {} layers that a detector may have", Detector::kMaxLayers));
    }
    return entry->second;
  }

  /// Where the widest gap parts the modules before from those after, or 0 if there is none.
  static std::size_t boundaryOf(std::span<Part*> modules) {
    std::vector<Region> from(modules.size() + 1);
    for (std::size_t i = modules.size(); i-- > 0;) (from[i] = from[i + 1]) += modules[i]->region;
    Region before;
    double widest = kLeastGap;
    std::size_t boundary = 0;
    for (std::size_t i = 1; i < modules.size(); ++i) {
      before += modules[i - 1]->region;
      const Region& after = from[i];
      const double gap =
          std::max({before.r.gapTo(after.r), before.z.gapTo(after.z), before.distanceInZ.gapTo(after.distanceInZ)});
      if (gap <= widest) continue;
      widest = gap;
      boundary = i;
    }
    return boundary;
  }

  /// The parts of each layer. It stops splitting once there are more layers than a detector may have.
  std::vector<std::span<Part*>> groupsOf(std::span<Part*> parts) const {
    std::vector<std::span<Part*>> groups;
    while (!parts.empty()) {
      std::span<Part*> group = survey_.naming == Naming::Module ? parts : parts.first(1);
      for (unsigned depth = 0; depth < Detector::kMaxLayers; ++depth) {
        const std::size_t boundary = boundaryOf(group);
        if (boundary == 0) break;
        group = group.first(boundary);
      }
      groups.push_back(group);
      parts = parts.subspan(group.size());
      if (groups.size() > Detector::kMaxLayers) {
        throw InputError("the modules form more than {} layers; give the hits a column layer", Detector::kMaxLayers);
      }
    }
    return groups;
  }

  std::string describe(Name first, Name last) const {
    if (survey_.naming == Naming::Module) return fmt::format("modules {} to {}", first.second, last.second);
    if (survey_.naming == Naming::Layer) return fmt::format("layer {}", first.second);
    return fmt::format("volume {}, layer {}", first.first, first.second);
  }

  void addLayer(const std::string& source, std::span<Part*> parts) {
    Region region;
    for (const Part* part : parts) region += part->region;
    const Name first = parts.front()->name;
    const Name last = parts.back()->name;
    const bool isDisc = region.z.width() < region.r.width();
    const Interval depth = isDisc ? region.z : region.r;
    const Interval extent = isDisc ? region.r : region.z;
    if (region.hits < kFewestHitsOfLayer || extent.width() == 0) {
      logWarning("{}: the hits of {} are too few to show a shape, and are left out", source, describe(first, last));
      return;
    }
    if (!isDisc && depth.width() > 0.5 * depth.middle()) {
      throw InputError(
          "{}: the hits of {} lie on neither one cylinder nor one disc: r is from {:g} to {:g}, and z from {:g} to "
          "{:g}. Each layer needs a name of its own, also at either end",
          source, describe(first, last), region.r.low / unit_, region.r.high / unit_, region.z.low / unit_,
          region.z.high / unit_);
    }
    // The outermost of n hits lie about 1/n of the way from the edges.
    const double margin = 2 / static_cast<double>(region.hits + 1);
    const double inwards = std::min(margin * extent.width(), isDisc ? extent.low / 4 : INFINITY);
    for (Part* part : parts) part->layer = static_cast<std::uint32_t>(survey_.layers.size());
    survey_.layers.push_back({.shape = isDisc ? pixel::Layer::Shape::Disc : pixel::Layer::Shape::Cylinder,
                              .position = static_cast<float>(depth.middle()),
                              .low = static_cast<float>(extent.low - inwards),
                              .high = static_cast<float>(extent.high + margin * extent.width()),
                              .thickness = static_cast<float>((1 + 2 * margin) * depth.width()),
                              .volume = first.first,
                              .id = first.second,
                              .firstModule = static_cast<std::uint32_t>(first.second),
                              .modules = static_cast<std::uint32_t>(last.second - first.second) + 1});
  }

  std::array<TextTable::Column, EventId + 1> columns_;
  double unit_;
  std::vector<std::uint32_t> volumes_;
  std::set<std::uint32_t> seenVolumes_;
  std::vector<Part> parts_;
  std::map<Name, std::uint32_t> indices_;
  std::uint32_t events_ = 0;
  /// Until finish(), the sample has parts in place of layers.
  Survey survey_;
};

}  // namespace

Survey surveyHits(const std::vector<std::filesystem::path>& files, std::string_view unitName, double unit,
                  const std::vector<std::uint32_t>& volumes) {
  Reader reader(unitName, unit, volumes);
  for (const std::filesystem::path& file : files) reader.read(file);
  return reader.finish(files.front().string() + (files.size() > 1 ? " and the other files" : ""));
}

}  // namespace hitstream::survey
