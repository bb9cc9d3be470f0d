#include "plugins/support/RawEvents.h"

#include <optional>

#include "hitstream/generator/ByteWriter.h"

namespace hitstream::test {
namespace {
using namespace pixel;

/// The address bits of a pixel, and the position of its ROC in the module.
std::pair<unsigned, unsigned> addressOf(const LitPixel& lit, DetectorId id) {
  const bool upper = lit.row >= kRocRows;
  const unsigned row = upper ? kRows - 1 - lit.row : lit.row;
  const unsigned along = upper ? lit.column : kColumns - 1 - lit.column;
  const unsigned column = along % kRocColumns;
  const unsigned position = along / kRocColumns + (upper == id.isFlipped() ? 0 : kRocsPerSide);
  if (id.isLayer1()) return {column << 15 | row << 8, position};
  return {column / 2 << 16 | (2 * (kRocRows - row) + column % 2) << 8, position};
}

}  // namespace

Payloads payloadsOf(const Detector& detector, const std::vector<LitPixel>& pixels) {
  std::vector<std::optional<unsigned>> channelOfRoc(std::size_t{kModules} * kRocsPerModule);
  for (unsigned i = 0; i < detector.cabling.channels.size(); ++i) {
    const Channel& channel = detector.cabling.channels[i];
    if (channel.connected()) channelOfRoc[channel.module * kRocsPerModule + channel.rocPosition] = i;
  }
  Payloads payloads;
  for (const LitPixel& lit : pixels) {
    const auto [address, position] = addressOf(lit, {detector.geometry.modules[lit.module].detectorId});
    const unsigned channel = channelOfRoc[lit.module * kRocsPerModule + position].value();
    payloads[kFirstFed + channel / kChannelsPerFed].push_back(
        payloadWord(channel % kChannelsPerFed / kRocsPerLink + 1, channel % kRocsPerLink + 1, address | lit.adc));
  }
  return payloads;
}

std::vector<Fragment> fragmentsOf(const Payloads& payloads) {
  std::vector<Fragment> fragments;
  for (const auto& [fedId, payload] : payloads) {
    std::vector<std::uint64_t> words(1 + (payload.size() + 1) / 2);
    words[0] = header(fedId);
    for (std::size_t i = 0; i < payload.size(); ++i) words[1 + i / 2] |= std::uint64_t{payload[i]} << (i % 2 * 32);
    words.push_back(trailer(words.size() + 1));
    fragments.push_back({fedId, std::move(words)});
  }
  return fragments;
}

RawBytes rawEvent(const std::vector<Fragment>& fragments) {
  generator::ByteWriter writer;
  writer.write(static_cast<std::uint32_t>(fragments.size()));
  for (const Fragment& fragment : fragments) {
    writer.write(fragment.fedId, static_cast<std::uint32_t>(fragment.words.size() * sizeof(std::uint64_t)));
    writer.writeArray(fragment.words);
  }
  return writer.take();
}

}  // namespace hitstream::test
