#include "hitstream/phase1/Gains.h"

#include <fmt/format.h>

#include <cmath>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Files.h"
#include "hitstream/phase1/Topology.h"

namespace hitstream::pixel {
namespace {

constexpr std::size_t kStoredModules = 2000;

struct StoredRange {
  std::uint32_t begin;
  std::uint32_t end;
  std::int32_t columns;
};

struct StoredScale {
  float lowestPedestal, highestPedestal, lowestGain, highestGain, pedestalStep, gainStep;
  std::uint32_t rowsPerCode, steps, deadCode, noisyCode;
};

GainScale readScale(ByteReader& reader) {
  const auto stored = reader.read<StoredScale>("the scale of the codes");
  for (const float value : {stored.lowestPedestal, stored.lowestGain, stored.pedestalStep, stored.gainStep}) {
    if (!std::isfinite(value)) reader.fail("the scale of the codes holds a number that is not finite");
  }
  if (stored.rowsPerCode == 0) reader.fail("the number of rows that share a calibration is 0");
  return {stored.lowestPedestal, stored.lowestGain, stored.pedestalStep, stored.gainStep,
          stored.rowsPerCode,    stored.deadCode,   stored.noisyCode};
}

}  // namespace

Gains Gains::read(const std::filesystem::path& path) {
  constexpr std::uint32_t kPair = sizeof(GainCodes);
  const auto bytes = readFile(path);
  ByteReader reader(path.string(), bytes);
  reader.take(sizeof(std::uint64_t), "the preamble");
  const auto ranges = reader.readArray<StoredRange>(kStoredModules, "the modules' ranges");
  Gains gains;
  gains.scale = readScale(reader);
  const auto size = reader.read<std::uint32_t>("the size of the table");
  gains.codes = reader.readArray<GainCodes>(size / kPair, "the table of codes");

  const std::uint32_t bytesPerColumn = kPair * (RowAxis::kLast / gains.scale.rowsPerCode + 1);
  for (unsigned module = 0; module < kModules; ++module) {
    const auto [begin, end, columns] = ranges[module];
    const bool inTable = begin < end && end <= size && begin % kPair == 0 && columns >= int{kColumns};
    const std::uint32_t stride = inTable ? (end - begin) / static_cast<std::uint32_t>(columns) : 0;
    if (stride < bytesPerColumn || stride % kPair != 0) {
      reader.fail(
          fmt::format("module {}: bytes {} to {} of the table's {}, in {} columns, do not calibrate every pixel",
                      module, begin, end, size, columns));
    }
    gains.modules.push_back({begin / kPair, stride / kPair});
  }
  return gains;
}

}  // namespace hitstream::pixel
