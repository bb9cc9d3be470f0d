// The large conditions files. An input is a choice of file and a list of edits to a sound one.

#include <cmath>

#include "fuzz/Fuzz.h"
#include "plugins/support/Toy.h"

namespace hitstream::test {
namespace {
using namespace pixel;

struct SoundFile {
  std::string bytes;
  /// Offsets at which a table or a count starts. Edits lie mostly near them.
  std::vector<std::size_t> landmarks;
};

struct Edit {
  std::uint8_t landmark;
  /// The highest bit cuts the file off instead. The lowest four scale down the distance.
  std::uint8_t kind;
  std::uint16_t words;
  std::uint32_t value;
};

SoundFile soundFile(const char* name, std::vector<std::size_t> landmarks) {
  Detector detector = toyDetector();
  // All modules share their codes, which keeps the file short.
  detector.gains.codes.resize(detector.gains.modules[1].first);
  detector.gains.modules.assign(kModules, detector.gains.modules[0]);
  detector.write(scratchDirectory());
  const auto bytes = readFile(scratchDirectory() / name);
  return {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}, std::move(landmarks)};
}

template <class T>
T readEdited(const SoundFile& sound, std::string_view edits) {
  std::string bytes = sound.bytes;
  while (!edits.empty()) {
    const auto edit = take<Edit>(edits);
    const std::size_t offset =
        sound.landmarks[edit.landmark % sound.landmarks.size()] + sizeof(edit.value) * (edit.words >> (edit.kind & 15));
    if (offset + sizeof(edit.value) > bytes.size()) continue;
    bytes.replace(offset, sizeof(edit.value), reinterpret_cast<const char*>(&edit.value), sizeof(edit.value));
    if (edit.kind >= 128) bytes.resize(offset + edit.value % 4);
  }
  return T::read(scratchFile(T::kFileName, bytes));
}

void fuzzCabling(std::string_view edits) {
  static const SoundFile kSound = soundFile(CablingMap::kFileName, {691'200, 921'600, 1'152'000, 1'382'400, 1'440'128});
  bool inRange = true;
  for (const Channel& channel : readEdited<CablingMap>(kSound, edits).channels) {
    inRange = inRange && (!channel.connected() || (channel.module < kModules && channel.rocPosition < kRocsPerModule));
  }
  require(inRange, "each connected channel is a ROC of a module");
}

void fuzzGains(std::string_view edits) {
  static const SoundFile kSound = soundFile(Gains::kFileName, {0, 24'008, 24'032, 24'048});
  const auto gains = readEdited<Gains>(kSound, edits);
  require(gains.modules.size() == kModules, "every module has codes");
  for (const auto [first, perColumn] : gains.modules) {
    const std::size_t last =
        first + std::size_t{perColumn} * ColumnAxis::kLast + RowAxis::kLast / gains.scale.rowsPerCode;
    require(last < gains.codes.size(), "the codes of a module's last pixel are in the table");
  }
}

void fuzzGeometry(std::string_view edits) {
  static const SoundFile kSound = soundFile(Geometry::kFileName, {0, 16, 207'892, 211'452});
  const auto geometry = readEdited<Geometry>(kSound, edits);
  require(geometry.modules.size() == kModules, "every module has a place");
  for (const ModuleGeometry& module : geometry.modules) {
    require(std::isfinite(module.centre.x * module.centre.x + module.x.pitch * module.axisX.y) && module.originZ != 0,
            "a module can give finite hits");
  }
  for (unsigned layer = 0; layer < kLayers; ++layer) {
    require(geometry.layerStart[layer] <= geometry.layerStart[layer + 1], "the layers are in order");
  }
  require(geometry.layerStart.back() == kModules, "the layers end with the last module");
}

}  // namespace

HITSTREAM_FUZZER(input) {
  const auto reader = std::array{&fuzzGains, &fuzzGeometry, &fuzzCabling}[take<std::uint8_t>(input) % 3];
  reader(input);
}

}  // namespace hitstream::test
