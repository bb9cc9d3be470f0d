#pragma once

// The products of one event as plain values. The structures have no padding, so they can be compared as bytes.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "hitstream/phase1/Clusters.h"
#include "hitstream/phase1/Digis.h"
#include "hitstream/phase1/Fragment.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::test {

struct Hit {
  pixel::HitPosition position{};
  pixel::HitLocal local{};
  pixel::HitShape shape{};
  std::uint32_t charge = 0;
  std::uint32_t layer = 0;
};

struct Track {
  pixel::TrackFit fit{};
  std::array<std::uint32_t, pixel::kMaxHitsPerTrack> hits{};
  std::uint32_t size = 0;
  pixel::Quality quality = pixel::Quality::Bad;
  bool fitted = false;
  std::uint16_t padding = 0;
};

struct Outcome {
  bool refused = false;
  pixel::FragmentErrors fragmentErrors{};
  std::vector<pixel::Digi> digis{};
  /// By position.
  std::vector<pixel::WordError> errors{};
  pixel::ClusterCounts counts{};
  std::vector<pixel::Cluster> clusters{};
  std::vector<Hit> hits{};
  std::vector<Track> tracks{};
  std::vector<pixel::Vertex> vertices{};
  std::vector<std::uint32_t> bySumPt2{};
  std::vector<pixel::VertexTrack> vertexTracks{};
};

/// The first place in which the bytes differ, or nothing.
std::string difference(const Outcome& found, const Outcome& expected);
std::string difference(const std::vector<Outcome>& found, const std::vector<Outcome>& expected);
/// The same for the hits, tracks and vertices alone, which do not depend on where in the raw data a pixel lies.
std::string physicsDifference(const Outcome& found, const Outcome& expected);

bool allFinite(const Outcome& outcome);

}  // namespace hitstream::test
