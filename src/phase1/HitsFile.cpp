#include "hitstream/phase1/HitsFile.h"

#include <limits>

#include "hitstream/phase1/HitReader.h"

namespace hitstream::pixel {

HitsFile HitsFile::parse(const std::string& name, std::span<const std::byte> bytes, const Detector& detector) {
  const auto beam = [&](std::uint64_t event) { return BeamSpot{detector.beam(event), 0, 0, 0}; };
  HitReader reader(HitTable::ofText(name, gunzipped(bytesOf(bytes)), {}),
                   {&detector.geometry, beam, detector.tolerance}, std::numeric_limits<std::size_t>::max());
  while (reader.read()) {
  }
  HitsFile file{{}, reader.table().ignoredColumns()};
  while (!reader.events().empty()) {
    HitReader::Event event = reader.take(reader.events().begin()->first);
    file.renumbered |= event.renumbered;
    file.events.push_back({event.number, std::move(event.hits)});
  }
  return file;
}

}  // namespace hitstream::pixel
