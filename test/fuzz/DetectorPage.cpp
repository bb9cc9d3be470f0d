// The page of a detector, and after a line of dashes a table of its hits.

#include <cmath>

#include "fuzz/Fuzz.h"
#include "hitstream/phase1/HitReader.h"
#include "hitstream/tracker/Detector.h"

namespace hitstream::test {
using namespace pixel;

static void readHits(const Detector& detector, std::string_view text) {
  HitReader reader(HitTable::ofText("hits.csv", bytesOf(std::as_bytes(std::span(text))), {&detector, false, 1}),
                   {nullptr, [&](std::uint64_t) { return detector.beam; }, 1000}, kMaxHits);
  while (reader.read()) {
  }
  while (!reader.events().empty()) {
    const HitReader::Event event = reader.take(reader.events().begin()->first);
    require(event.layerStart.size() == detector.layers.size() + 1 && event.layerStart.back() == event.hits.size(),
            "every hit is in a layer");
    for (const HitLabels::Column& column : event.labels) {
      require(column.values.size() == event.hits.size(), "every hit has its labels");
    }
    for (const HitsFile::Hit& hit : event.hits) {
      require(std::isfinite(hit.position.r + hit.position.z), "a hit's position is finite");
    }
  }
}

HITSTREAM_FUZZER(input) {
  constexpr std::string_view kRule = "---\n";
  const std::size_t rule = input.find(kRule);
  const Detector detector = Detector::parse(input.substr(0, rule), "page.toml");
  require(!detector.layers.empty() && detector.layers.size() <= Detector::kMaxLayers,
          "the layers are within the limit");
  for (const Layer& layer : detector.layers) {
    require(std::isfinite(layer.position + layer.low + layer.high + layer.thickness) && layer.low < layer.high,
            "a layer has a place and an extent");
    require(layer.resolutionPhi > 0 && layer.resolutionAlong > 0 && layer.material >= 0 && layer.efficiency > 0,
            "a layer can measure");
    require(std::isfinite(detector.fieldAt(layer.position)), "the field is finite");
  }
  if (rule != std::string_view::npos) readHits(detector, input.substr(rule + kRule.size()));
}

}  // namespace hitstream::test
