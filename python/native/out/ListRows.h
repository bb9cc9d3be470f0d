#pragma once

// The kernels that make the tables tracks, vertices and track_hits on a device. Each event lists its rows as words of
// 32 bits, and at the end of the run all are joined into columns.

#include <cstring>

#include "ForEach.h"
#include "hitstream/kernel/Atomic.h"
#include "hitstream/tracker/TrackHits.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::python {

struct Reconstructed {
  pixel::Tracks tracks;
  pixel::Vertices vertices;
  bool hasLists;
  pixel::TrackHits lists;
};

struct RowCounts {
  std::uint32_t tracks;
  std::uint32_t goodTracks;
  std::uint32_t vertices;
  std::uint32_t trackHits;
};

struct CountRows {
  static constexpr const char* kName = "CountRows";

  Reconstructed event;
  Span<RowCounts> counts;

  HS_INLINE std::size_t size() const { return event.tracks.size() + 1; }
  HS_INLINE void operator()(std::uint32_t track) const {
    if (track < event.tracks.size()) {
      if (event.tracks.quality(track) >= pixel::Quality::Loose) atomic::add(counts[0].goodTracks, 1U);
      return;
    }
    counts[0].tracks = track;
    counts[0].vertices = event.vertices.size();
    counts[0].trackHits = event.hasLists ? event.lists.begin(track) : 0;
  }
};

/// Where a column of tracks or vertices comes from.
struct Field {
  enum class Kind : std::uint8_t { Number, Member, Quality, Size, Hit, Pt, Charge, Vertex };

  Kind kind;
  /// Of the hit, or the offset in a TrackFit or a Vertex.
  std::uint8_t place = 0;
};

struct ListRows {
  static constexpr const char* kName = "ListRows";
  /// The track, the hit, and its id.
  static constexpr unsigned kWordsOfTrackHit = 4;

  Reconstructed event;
  /// Empty if the hits' numbers stand for them.
  Span<const std::uint64_t> ids;
  Span<const Field> trackFields;
  Span<const Field> vertexFields;
  std::uint32_t* trackRows;
  std::uint32_t* vertexRows;
  std::uint32_t* hitRows;

  HS_INLINE std::size_t size() const { return event.tracks.size() + event.vertices.size(); }
  HS_INLINE void operator()(std::uint32_t i) const {
    if (i < event.tracks.size()) return listTrack(i);
    const std::uint32_t vertex = i - event.tracks.size();
    std::uint32_t* out = vertexRows + std::size_t{vertex} * vertexFields.size();
    for (const Field field : vertexFields) {
      *out++ = field.kind == Field::Kind::Number ? vertex : wordOf(event.vertices.vertices[vertex], field.place);
    }
  }

 private:
  template <class T>
  HS_INLINE static std::uint32_t wordOf(const T& value, unsigned offset = 0) {
    std::uint32_t word = 0;
    memcpy(&word, reinterpret_cast<const char*>(&value) + offset, sizeof(word));
    return word;
  }

  HS_INLINE void listTrack(std::uint32_t track) const {
    const pixel::TrackFit fit = event.tracks.fit(track);
    std::uint32_t* out = trackRows + std::size_t{track} * trackFields.size();
    for (const Field field : trackFields) *out++ = valueOf(field, track, fit);
    if (!event.hasLists) return;
    for (std::uint32_t i = event.lists.begin(track); i < event.lists.end(track); ++i) {
      const std::uint32_t hit = event.lists.hits[i];
      const std::uint64_t id = ids.size() != 0 ? ids[hit] : hit;
      out = hitRows + std::size_t{i} * kWordsOfTrackHit;
      out[0] = track;
      out[1] = hit;
      out[2] = wordOf(id);
      out[3] = wordOf(id, sizeof(std::uint32_t));
    }
  }

  HS_INLINE std::uint32_t valueOf(Field field, std::uint32_t track, const pixel::TrackFit& fit) const {
    const pixel::Ntuplet& hits = event.tracks.ntuplets[track];
    switch (field.kind) {
      case Field::Kind::Number:
        return track;
      case Field::Kind::Member:
        return wordOf(fit, field.place);
      case Field::Kind::Quality:
        return static_cast<std::uint32_t>(event.tracks.quality(track));
      case Field::Kind::Size:
        return event.hasLists ? event.lists.end(track) - event.lists.begin(track) : hits.size();
      case Field::Kind::Hit:
        return field.place < hits.size() ? hits[field.place] : ~0U;
      case Field::Kind::Pt:
        return wordOf(fit.pt());
      case Field::Kind::Charge:
        return wordOf(fit.charge());
      case Field::Kind::Vertex:
        break;
    }
    const List<pixel::VertexTrack>& used = event.vertices.tracks;
    const std::uint32_t place = firstNot(used.size(), [&](std::uint32_t k) { return used[k].track < track; });
    const bool hasVertex = place < used.size() && used[place].track == track && used[place].vertex >= 0;
    return hasVertex ? wordOf(used[place].vertex) : ~0U;
  }
};

struct JoinRows {
  static constexpr const char* kName = "JoinRows";

  struct Piece {
    std::uint64_t event;
    std::size_t end;
    const std::uint32_t* words;
  };

  struct Target {
    std::uint32_t* data;
    std::uint32_t words;
  };

  Span<const Piece> pieces;
  std::size_t rows;
  /// Of a row in a piece.
  std::size_t words;
  /// The first is the event.
  Span<const Target> columns;

  HS_INLINE std::size_t size() const { return rows; }
  HS_INLINE void operator()(std::size_t row) const {
    const std::uint32_t place = firstNot(pieces.size(), [&](std::uint32_t k) { return pieces[k].end <= row; });
    const std::uint32_t* from = pieces[place].words + (row - (place == 0 ? 0 : pieces[place - 1].end)) * words;
    reinterpret_cast<std::uint64_t*>(columns[0].data)[row] = pieces[place].event;
    for (std::uint32_t k = 1; k < columns.size(); ++k) {
      for (std::uint32_t word = 0; word < columns[k].words; ++word)
        columns[k].data[row * columns[k].words + word] = *from++;
    }
  }
};

}  // namespace hitstream::python
