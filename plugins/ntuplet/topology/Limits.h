#pragma once

// What the packed numbers and fixed tables of the finder have room for. LayerPairs refuses a table that is beyond them,
// and the code that relies on one asserts it.

#include <cstdint>

#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

/// Stands for no hit, doublet or link.
inline constexpr std::uint32_t kNone = ~0U;

/// A set of pairs is one word.
inline constexpr unsigned kMaxPairs = 32;
/// A warp has a lane for each list of hits.
inline constexpr unsigned kMaxLists = 32;
/// A hit is in the list of its layer, and in at most two narrower ones.
inline constexpr unsigned kMaxListsPerHit = 3;
/// The widest window to either side of a hit, in units of the integer azimuth.
inline constexpr int kMaxDeltaPhi = 1024;
inline constexpr unsigned kMaxDoubletsPerTrack = kMaxHitsPerTrack - 1;
/// Of shared-doublet cleaning.
inline constexpr unsigned kMaxRounds = 7;
/// The pairs on which ntuplets start divide this many shares among them.
inline constexpr unsigned kStartShares = 512;

}  // namespace hitstream::pixel
