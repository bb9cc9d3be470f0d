#include "plugins/support/Outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace hitstream::test {
namespace {

static_assert(sizeof(Hit) == 48 && sizeof(Track) == 96, "padding would spoil the comparison");

template <class Word, class T>
auto wordsOf(const T& value) {
  constexpr std::size_t kWordBytes = sizeof(Word);
  return std::bit_cast<std::array<Word, sizeof(T) / kWordBytes>>(value);
}

template <class T>
std::string hexadecimal(const T& value) {
  std::string text;
  for (const std::uint32_t word : wordsOf<std::uint32_t>(value)) text += fmt::format(" {:x}", word);
  return text;
}

template <class T>
std::string differenceIn(const char* what, const std::vector<T>& found, const std::vector<T>& expected) {
  const auto sizes = [&] { return fmt::format("{}: {} found, {} expected", what, found.size(), expected.size()); };
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    if (wordsOf<std::uint32_t>(found[i]) == wordsOf<std::uint32_t>(expected[i])) continue;
    return fmt::format("{}; number {} is{}, not{}", sizes(), i, hexadecimal(found[i]), hexadecimal(expected[i]));
  }
  return found.size() == expected.size() ? "" : sizes();
}

std::string firstOf(std::initializer_list<std::string> differences) {
  for (const std::string& text : differences) {
    if (!text.empty()) return text;
  }
  return "";
}

template <class T>
bool finite(const T& floats) {
  return std::ranges::all_of(wordsOf<float>(floats), [](float value) { return std::isfinite(value); });
}

}  // namespace

std::string physicsDifference(const Outcome& found, const Outcome& expected) {
  return firstOf({differenceIn("hits", found.hits, expected.hits),
                  differenceIn("tracks", found.tracks, expected.tracks),
                  differenceIn("tracks of vertices", found.vertexTracks, expected.vertexTracks),
                  differenceIn("vertices", found.vertices, expected.vertices),
                  differenceIn("sorted vertices", found.bySumPt2, expected.bySumPt2)});
}

std::string difference(const Outcome& found, const Outcome& expected) {
  if (found.refused != expected.refused) return found.refused ? "it is refused" : "it is not refused";
  if (found.fragmentErrors != expected.fragmentErrors) return "the errors of the fragments differ";
  return firstOf({differenceIn("digis", found.digis, expected.digis),
                  differenceIn("errors", found.errors, expected.errors),
                  differenceIn("clusters", found.clusters, expected.clusters),
                  differenceIn<pixel::ClusterCounts>("counts", {found.counts}, {expected.counts}),
                  physicsDifference(found, expected)});
}

std::string difference(const std::vector<Outcome>& found, const std::vector<Outcome>& expected) {
  if (found.size() != expected.size()) return fmt::format("{} events, not {}", found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::string text = difference(found[i], expected[i]);
    if (!text.empty()) return fmt::format("event {}: {}", i + 1, text);
  }
  return "";
}

bool allFinite(const Outcome& outcome) {
  return std::ranges::all_of(outcome.hits, [](const Hit& hit) { return finite(hit.position) && finite(hit.local); }) &&
         std::ranges::all_of(outcome.tracks, [](const Track& track) { return finite(track.fit); }) &&
         std::ranges::all_of(outcome.vertices, [](const pixel::Vertex& vertex) {
           return finite(std::array{vertex.z, vertex.weight, vertex.chi2, vertex.sumPt2});
         });
}

}  // namespace hitstream::test
