#pragma once

// The names of the files that come as a set.

#include <array>

namespace hitstream::pixel {

inline constexpr const char* kClusterCountsFileName = "digicluster.bin";
inline constexpr const char* kTrackCountsFileName = "tracks.bin";
inline constexpr const char* kVertexCountsFileName = "vertices.bin";
inline constexpr std::array kCountFileNames{kClusterCountsFileName, kTrackCountsFileName, kVertexCountsFileName};

inline constexpr const char* kEventsTableName = "events.csv";
inline constexpr const char* kHitsTableName = "hits.csv";
inline constexpr const char* kTracksTableName = "tracks.csv";
inline constexpr const char* kVerticesTableName = "vertices.csv";
inline constexpr std::array kCsvFileNames{kEventsTableName, kHitsTableName, kTracksTableName, kVerticesTableName};

}  // namespace hitstream::pixel
