#include "CsvTables.h"

#include <algorithm>
#include <charconv>

#include "hitstream/tracker/Lineage.h"

namespace hitstream::pixel::csv {
namespace {

template <class... Numbers>
void appendRow(std::string& text, Numbers... numbers) {
  constexpr std::size_t kLongestNumber = 24;
  std::array<char, sizeof...(Numbers) * kLongestNumber> row;
  char* end = row.data();
  ((end = std::to_chars(end, end + kLongestNumber - 1, numbers).ptr, *end++ = ','), ...);
  end[-1] = '\n';
  text.append(row.data(), end);
}

std::string hitRows(std::uint64_t event, const Hits& hits) {
  std::string text;
  for (std::uint32_t i = 0; i < hits.size(); ++i) {
    const HitPosition& position = hits.positions[i];
    const HitShape& shape = hits.shapes[i];
    const HitLocal& local = hits.locals[i];
    appendRow(text, event, i, shape.module, local.x, local.y, local.varianceX, local.varianceY, position.x, position.y,
              position.z, shape.phi, hits.charges[i], shape.sizeX, shape.sizeY);
  }
  return text;
}

std::string trackRows(std::uint64_t event, const Tracks& tracks, const Vertices& vertices) {
  const auto vertexOf = vertexOfEachTrack(vertices, tracks);
  std::string text;
  for (std::uint32_t i = 0; i < tracks.size(); ++i) {
    const Ntuplet ntuplet = tracks.ntuplets[i];
    const auto hit = [&](unsigned k) { return k < ntuplet.size() ? static_cast<std::int32_t>(ntuplet[k]) : -1; };
    const TrackFit fit = tracks.fit(i);
    appendRow(text, event, i, static_cast<int>(tracks.quality(i)), ntuplet.size(), hit(0), hit(1), hit(2), hit(3),
              hit(4), fit.pt(), fit.eta, fit.phi, fit.tip, fit.zip, fit.charge(), fit.chi2, fit.phiVariance,
              fit.tipVariance, fit.invPtVariance, fit.cotThetaVariance, fit.zipVariance, vertexOf[i]);
  }
  return text;
}

std::string vertexRows(std::uint64_t event, const Vertices& vertices) {
  std::string text;
  for (std::uint32_t i = 0; i < vertices.size(); ++i) {
    const Vertex& vertex = vertices.vertices[i];
    appendRow(text, event, i, vertex.z, vertex.weight, vertex.chi2, vertex.ndof, vertex.sumPt2);
  }
  return text;
}

std::string eventRow(std::uint64_t event, const EventCounts& counts, std::ptrdiff_t good, EventStatusCode status) {
  std::string text;
  appendRow(text, event, counts.modules, counts.digis, counts.clusters, counts.tracks, good, counts.vertices,
            static_cast<int>(status));
  return text;
}

}  // namespace

Rows rowsOf(std::uint64_t event, const EventCounts& counts, const Hits& hits, const Tracks& tracks,
            const Vertices& vertices) {
  checkLineage(tracks, hits);
  const auto good =
      std::ranges::count_if(tracks.statuses, [](TrackStatus status) { return status.quality() >= Quality::Loose; });
  return {eventRow(event, counts, good, EventStatusCode::Reconstructed), hitRows(event, hits),
          trackRows(event, tracks, vertices), vertexRows(event, vertices)};
}

Rows rowsOfRefused(std::uint64_t event) { return {eventRow(event, {}, 0, EventStatusCode::Refused)}; }

}  // namespace hitstream::pixel::csv
