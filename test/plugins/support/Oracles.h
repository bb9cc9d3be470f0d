#pragma once

// The reconstruction once more, by brute force, with none of the plugins' code and with its own copy of each constant.
// The parameters are those of the plugins.

#include <cstddef>

#include "plugins/support/Chain.h"

namespace hitstream::test {

/// Fills in the digis, their errors, the counts, the clusters and the hits. The fragments are split by payloadOf().
Outcome expectedHits(const Detector& detector, const RawBytes& raw, const Parameters& parameters = {});

/// Two doublets that are connected, and the numbers of their layer pairs.
struct Triplet {
  std::array<std::uint32_t, 3> hits;
  std::array<unsigned, 2> pairs;
};

/// What an event asked of the track finder. It lets a test show that it reaches the case that it is meant for.
struct Workload {
  /// The most doublets that one hit has on both of its sides.
  std::size_t widestJunction = 0;
  std::size_t killedEarly = 0;
  std::size_t killedLate = 0;
  /// Connected doublets whose hits lie on either side of an azimuth of pi.
  std::size_t acrossSeam = 0;
  /// Tracks that became duplicates in each cleaning.
  std::size_t shorter = 0;
  std::size_t sharingDoublet = 0;
  std::size_t sharingHit = 0;
  /// Of the last event.
  std::vector<Triplet> connections{};
};

/// The ntuplets in their order, with their qualities. The fit alone is taken from the tracks in `found`.
TrackList expectedTracks(const Detector& detector, const HitList& hits, const TrackList& found,
                         const Parameters& parameters, Workload& workload);

/// Whether its fit is good enough for a loose track.
bool passesCuts(const Track& track, const Parameters& parameters);

/// Fills in the vertices, their order and their tracks.
void expectVertices(const TrackList& tracks, const Parameters& parameters, Outcome& outcome);

/// All three in turn.
inline Outcome expectedOutcome(const Detector& detector, const RawBytes& raw, const Outcome& found,
                               const Settings& settings = {}) {
  Outcome expected = expectedHits(detector, raw, settings.clusters);
  Workload workload;
  expected.tracks = expectedTracks(detector, expected.hits, found.tracks, settings.tracks, workload);
  expectVertices(expected.tracks, settings.vertices, expected);
  return expected;
}

}  // namespace hitstream::test
