#include "hitstream/generator/Packer.h"

#include <algorithm>

#include "hitstream/base/Error.h"
#include "hitstream/generator/ByteWriter.h"

namespace hitstream::generator {
namespace {

/// A payload word in the lower half, and its module in the upper, so that sorting groups them by module.
using KeyedWord = std::uint64_t;

void writeFragment(ByteWriter& writer, std::uint64_t event, std::uint32_t fedId, std::vector<KeyedWord>& words) {
  constexpr std::uint64_t kPhysicsTrigger = 1;
  constexpr std::uint64_t kEventMask = 0xffffff;
  std::ranges::sort(words);
  if (words.size() % 2 != 0) words.push_back(0);
  const std::uint64_t length = words.size() / 2 + 2;
  writer.write(fedId, static_cast<std::uint32_t>(length * sizeof(std::uint64_t)));
  writer.write(pixel::FedHeader{pixel::FedHeader::kMarker << 60 | kPhysicsTrigger << 56 | (event & kEventMask) << 32 |
                                fedId << 8});
  for (const KeyedWord word : words) writer.write(static_cast<std::uint32_t>(word));
  writer.write(pixel::FedTrailer{pixel::FedTrailer::kMarker << 60 | length << 32});
}

}  // namespace

Packer::Packer(const pixel::CablingMap& cabling, const pixel::FedList& feds)
    : fedIds_(feds.ids), routes_(std::size_t{pixel::kModules} * pixel::kRocsPerModule) {
  for (std::size_t fragment = 0; fragment < fedIds_.size(); ++fragment) {
    for (unsigned link = 1; link <= pixel::kLinksPerFed; ++link) {
      for (unsigned roc = 1; roc <= pixel::kRocsPerLink; ++roc) {
        const pixel::Channel& channel =
            cabling.channels[pixel::channelIndex(fedIds_[fragment] - pixel::kFirstFed, link, roc)];
        if (!channel.connected() || channel.masked) continue;
        const pixel::DetectorId id{channel.detectorId};
        const pixel::RocPlacement placement = pixel::placeRoc(id, channel.rocPosition);
        routes_[placeOf(channel.module, placement.firstRow, placement.firstColumn)] =
            Route{fragment, link, roc, id.isLayer1(), placement};
      }
    }
  }
}

std::uint32_t Packer::wordOf(const Route& route, const Pixel& lit) {
  const auto row = static_cast<unsigned>((lit.row - route.placement.firstRow) * route.placement.rowStep);
  const auto column = static_cast<unsigned>((lit.column - route.placement.firstColumn) * route.placement.columnStep);
  const unsigned address =
      route.layer1 ? column << 7 | row : (column / 2) << 8 | (2 * (pixel::kRocRows - row) + column % 2);
  return route.link << 26 | route.roc << 21 | address << 8 | lit.adc;
}

std::string Packer::pack(std::uint64_t event, std::span<const Pixel> pixels) const {
  std::vector<std::vector<KeyedWord>> fragments(fedIds_.size());
  for (const Pixel& lit : pixels) {
    const auto& route = routes_[placeOf(lit.module, lit.row, lit.column)];
    if (!route) throw Error("module {}: no FED reads row {}, column {}", lit.module, lit.row, lit.column);
    fragments[route->fragment].push_back(KeyedWord{lit.module} << 32 | wordOf(*route, lit));
  }
  ByteWriter writer;
  writer.write(static_cast<std::uint32_t>(fragments.size()));
  for (std::size_t i = 0; i < fragments.size(); ++i) writeFragment(writer, event, fedIds_[i], fragments[i]);
  return writer.take();
}

}  // namespace hitstream::generator
