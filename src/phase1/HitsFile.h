#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/Hits.h"

namespace hitstream::pixel {

/// A user's table of hits, with what it leaves out filled in. The order of its rows has no effect.
struct HitsFile {
  struct Hit {
    HitPosition position;
    HitLocal local;
    HitShape shape;
    std::uint32_t charge;
  };

  struct Event {
    std::uint64_t number;
    /// At least one, in the order of their modules.
    std::vector<Hit> hits;
  };

  /// Where the hits are said to lie.
  struct Detector {
    const Geometry& geometry;
    /// The position of the beam spot in the event of that number.
    std::function<Vector3(std::uint64_t)> beam;
    /// How far from its module's sensor a hit may be, in cm.
    float tolerance;
  };

  /// Touches no file; `name` starts every message. Throws InputError, naming the line and the cause.
  static HitsFile parse(const std::string& name, std::span<const std::byte> bytes, const Detector& detector);

  /// At least one, by ascending number.
  std::vector<Event> events;
  std::vector<std::string> ignoredColumns;
  /// Whether the table gives hit numbers that are not the hits' places in their events.
  bool renumbered = false;
};

}  // namespace hitstream::pixel
