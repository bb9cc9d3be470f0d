// The readers of a data directory, on files that are put together here from their documented offsets.

#include <algorithm>
#include <cmath>

#include "hitstream/base/Error.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/Fragment.h"
#include "hitstream/phase1/Gains.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/phase1/RawFile.h"
#include "hitstream/tracker/BeamSpot.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream::test {
namespace {
using namespace pixel;
namespace fs = std::filesystem;
using Bytes = std::string;

template <class T>
Bytes bytesOf(const std::vector<T>& values) {
  return values.empty() ? "" : Bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

Bytes words(const std::vector<std::uint32_t>& values) { return bytesOf(values); }
Bytes floats(const std::vector<float>& values) { return bytesOf(values); }

void put(Bytes& bytes, std::size_t offset, const Bytes& field) { bytes.replace(offset, field.size(), field); }

Bytes with(Bytes bytes, std::size_t offset, const Bytes& field) {
  put(bytes, offset, field);
  return bytes;
}

template <class T>
T read(const Bytes& bytes) {
  const TemporaryDirectory directory;
  writeText(directory / T::kFileName, bytes);
  return T::read(directory / T::kFileName);
}

/// The message of the InputError that `action` throws.
template <class Action>
std::string refusalOf(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing is refused";
}

template <class T>
void checkRefused(const Bytes& bytes, const std::string& cause) {
  CHECK_THAT(refusalOf([&] { read<T>(bytes); }), says(T::kFileName) && says(cause));
}

/// `needed` is the length up to the end of the last field that is used.
template <class T>
void checkLengths(const Bytes& sound, std::size_t needed) {
  for (const std::size_t size : {std::size_t{0}, std::size_t{3}, needed / 3, needed - needed / 100 - 2, needed - 1}) {
    INFO(size << " bytes");
    checkRefused<T>(sound.substr(0, size), "too short");
  }
  CHECK_NOTHROW(read<T>(sound.substr(0, needed)));
  CHECK_NOTHROW(read<T>(sound + "surplus"));
  const TemporaryDirectory directory;
  CHECK_THAT(refusalOf([&] { T::read(directory / T::kFileName); }), says(T::kFileName) && says("No such file"));
  CHECK_THAT(refusalOf([&] { T::read(directory.path()); }), says("directory"));
}

/// Gives RawFile the interface of the other readers.
struct Raw {
  static constexpr const char* kFileName = kRawFileName;

  static Raw read(const fs::path& path) {
    Raw raw;
    const RawFile file(path);
    for (const RawEvent& event : file.events()) {
      auto& fragments = raw.events.emplace_back();
      event.forEachFragment([&](unsigned fedId, std::span<const std::byte> bytes) {
        fragments.emplace_back(fedId, bytesOf<std::byte>({bytes.begin(), bytes.end()}));
      });
    }
    return raw;
  }

  std::vector<std::vector<std::pair<unsigned, Bytes>>> events;
};

constexpr const char* kWebPage = "<!DOCTYPE html><html><head><title>404 Not Found</title></head></html>\n";

constexpr std::size_t kDetectorIds = 691'200;
constexpr std::size_t kRocPositions = 921'600;
constexpr std::size_t kModuleIndices = 1'152'000;
constexpr std::size_t kBadRocs = 1'382'400;
constexpr std::size_t kSkipCount = 1'440'128;
/// That of FED 1202, link 3 and ROC 4.
constexpr std::size_t kEntry = 384 * 2 + 8 * 2 + 4;

Bytes cablingFile() {
  constexpr std::uint32_t kEntries = 57'600;
  Bytes bytes = words(std::vector<std::uint32_t>(6 * std::size_t{kEntries}, 9999));
  bytes.resize(kSkipCount + 4 + kEntries);
  put(bytes, kSkipCount, words({kEntries}));
  put(bytes, kDetectorIds + 4 * kEntry, words({303'042'564}));
  put(bytes, kRocPositions + 4 * kEntry, words({15}));
  put(bytes, kModuleIndices + 4 * kEntry, words({1855}));
  return bytes;
}

constexpr std::size_t kGainScale = 24'008;
constexpr std::uint32_t kModuleCodeBytes = 1664;

/// All modules share the first codes, but for module 7, which has the second.
Bytes gainFile() {
  Bytes bytes(8, 'x');
  for (std::uint32_t module = 0; module < 2000; ++module) {
    const std::uint32_t begin = module == 7 ? kModuleCodeBytes : 0;
    bytes += module < kModules ? words({begin, begin + kModuleCodeBytes, 416}) : words({9, 1, 0});
  }
  bytes += floats({-5, 250, 1, 11, 0.5F, 0.25F}) + words({80, 253, 255, 254, 2 * kModuleCodeBytes});
  return bytes + with(Bytes(2 * std::size_t{kModuleCodeBytes}, 0), kModuleCodeBytes + 4 * 9 + 2, "\x08\x1e");
}

constexpr std::size_t recordOf(std::size_t module) { return 20 + 112 * module; }
constexpr std::size_t kLadderSummary = 207'892;
constexpr std::size_t kLayerTable = 211'452;

/// The numbers of each module's record count from 1, and so do those of the ladder summary.
Bytes geometryFile() {
  const auto counting = [](int count) {
    Bytes bytes;
    for (int i = 1; i <= count; ++i) bytes += floats({static_cast<float>(i)});
    return bytes;
  };
  const Bytes numbers = counting(25);
  Bytes bytes = floats({0.0285F, 0.029F, 0.01F, 0.015F}) + words({kModules});
  for (std::uint32_t i = 0; i < kModules; ++i) bytes += words({i < kBarrelModules ? 1U : 0U, 0, 5000 + i}) + numbers;
  return bytes + counting(890) + words({0, 96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744, 1856}) + Bytes(116, 0);
}

}  // namespace

TEST_CASE("raw.bin is split into events and fragments") {
  const Bytes file = words({2, 1200, 8}) + "abcdefgh" + words({4096, 0}) + words({0}) + words({1, 7, 8}) + "12345678";
  CHECK(read<Raw>(file).events == decltype(Raw::events){{{1200, "abcdefgh"}, {4096, ""}}, {}, {{7, "12345678"}}});
  for (std::size_t size = 1; size < file.size(); ++size) {
    const bool betweenEvents = size == 28 || size == 32;
    INFO(size << " bytes");
    if (betweenEvents) continue;
    checkRefused<Raw>(file.substr(0, size), "too short");
    checkRefused<Raw>(file.substr(0, size), fmt::format("event {}", 1 + int{size > 28} + int{size > 32}));
  }
}

TEST_CASE("a senseless raw.bin is refused") {
  checkRefused<Raw>("", "empty");
  checkRefused<Raw>(kWebPage, "event 1, offset 4");
  checkRefused<Raw>(words({0, 1, 1200, 0xfffffff8, 0, 0}), "event 2, offset 8: the file is too short: FED 1200 claims");
  checkRefused<Raw>(words({1, 1200, 4, 0}), "not a multiple of 8");
  checkRefused<Raw>(words({1, 4097, 0}), "FED id 4097");
  checkRefused<Raw>(words({0xffffffff, 1200, 0}), "too short");
}

TEST_CASE("a fragment's payload lies between all its headers and trailers") {
  constexpr std::uint64_t kHeader = 0x5000'0000'0004'b000;  // of FED 1200
  constexpr std::uint64_t kMore = 8;
  const auto trailer = [](std::uint64_t length) { return 0xa000'0000'0000'0000 | length << 32; };
  const auto check = [](const std::vector<std::uint64_t>& fragment, const std::vector<std::uint64_t>& payload,
                        const std::vector<ErrorType>& types) {
    FragmentErrors errors;
    const auto found = payloadOf(1200, std::as_bytes(std::span(fragment)), errors);
    CHECK(bytesOf<std::byte>({found.begin(), found.end()}) == bytesOf(payload));
    FragmentErrors expected;
    for (const ErrorType type : types) expected.push_back({1200, type});
    CHECK(errors == expected);
  };
  check({}, {}, {});
  check({kHeader, trailer(2)}, {}, {});
  check({kHeader, 1, 2, trailer(4)}, {1, 2}, {});
  check({kHeader | kMore, kHeader, 1, trailer(5), trailer(5) | kMore}, {1}, {});
  // Without its marker, a header or a trailer cannot announce another.
  check({kMore, kHeader, 1, kMore}, {kHeader, 1}, {ErrorType::HeaderMarker, ErrorType::TrailerMarker});
  check({kHeader + 256, 1, trailer(9)}, {1}, {ErrorType::HeaderFedId, ErrorType::TrailerLength});
  check({kHeader, 1, 4}, {}, {ErrorType::CrcFlag});
  check({kHeader}, {}, {ErrorType::FragmentTooShort});
  check({kHeader | kMore, trailer(2)}, {}, {ErrorType::FragmentTooShort});
  check({kHeader, trailer(2) | kMore}, {}, {ErrorType::FragmentTooShort});
}

TEST_CASE("fedIds.bin") {
  const Bytes sound = words({4, 1349, 40, 1200, 1250});
  CHECK(read<FedList>(sound).ids == std::vector{1349U, 1200U, 1250U});
  checkLengths<FedList>(sound, sound.size());
  checkRefused<FedList>(words({0xffffffff, 1200}), "too short");
  checkRefused<FedList>(words({1, 1199}), "1199 is not a pixel FED");
  checkRefused<FedList>(words({1, 1350}), "1350 is not a pixel FED");
  checkRefused<FedList>(words({2, 1200, 1200}), "twice");
  checkRefused<FedList>(words({1, 40}), "no pixel FED");
}

TEST_CASE("cablingMap.bin") {
  const Bytes sound = cablingFile();
  const auto channelIn = [](const Bytes& bytes) { return read<CablingMap>(bytes).channels.at(channelIndex(2, 3, 4)); };
  const Channel channel = channelIn(sound);
  CHECK(std::vector{channel.detectorId, channel.module, channel.rocPosition} == std::vector{303'042'564U, 1855U, 15U});
  CHECK_FALSE(channel.masked);
  CHECK(std::ranges::count_if(read<CablingMap>(sound).channels, &Channel::connected) == 1);
  const Channel bad = channelIn(with(sound, kBadRocs + kEntry, "\x01"));
  CHECK((bad.masked && !bad.skipped));
  const Bytes skipping = with(sound, kSkipCount + 4 + kEntry, "\x01");
  CHECK(channelIn(skipping).skipped);
  CHECK_FALSE(channelIn(with(skipping, kSkipCount, words({kEntry}))).skipped);

  checkLengths<CablingMap>(sound, sound.size());
  checkRefused<CablingMap>(with(sound, kModuleIndices + 4 * kEntry, words({1856})), "entry 788: the module index");
  checkRefused<CablingMap>(with(sound, kRocPositions + 4 * kEntry, words({16})), "entry 788: the ROC position");
  checkRefused<CablingMap>(with(sound, kSkipCount, words({0xffffffff})), "too short");
}

TEST_CASE("gain.bin") {
  const Bytes sound = gainFile();
  const auto gains = read<Gains>(sound);
  CHECK(gains.scale.gain(gains.at(7, 80, 9)) == 3);
  CHECK(gains.scale.pedestal(gains.at(7, 159, 9)) == 10);
  CHECK(gains.scale.gain(gains.at(7, 79, 9)) == 1);
  CHECK(gains.scale.gain(gains.at(6, 80, 9)) == 1);
  CHECK(std::vector{gains.scale.deadCode, gains.scale.noisyCode} == std::vector{255U, 254U});

  checkLengths<Gains>(sound, sound.size());
  for (const std::size_t field : {0, 8, 16, 20}) {
    for (const float value : {NAN, INFINITY}) {
      checkRefused<Gains>(with(sound, kGainScale + field, floats({value})), "not finite");
    }
  }
  checkRefused<Gains>(with(sound, kGainScale + 24, words({0})), "rows that share a calibration");
  checkRefused<Gains>(with(sound, kGainScale + 24, words({79})), "module 0");
  checkRefused<Gains>(with(sound, kGainScale + 40, words({0xffffffff})), "too short");
  for (const Bytes& range :
       {words({0, 1664, 0}), words({0, 1664, 415}), words({0, 1664, 0xffffffff}), words({0, 1663, 416}),
        words({1, 1665, 416}), words({1664, 0, 416}), words({1666, 3330, 416}), words({0, 2080, 416})}) {
    checkRefused<Gains>(with(sound, 8 + 12 * 1855, range), "module 1855");
  }
}

TEST_CASE("cpefast.bin") {
  const Bytes sound = geometryFile();
  REQUIRE(sound.size() == 211'612);
  const auto geometry = read<Geometry>(sound);
  const ModuleGeometry& m = geometry.modules.at(1184);
  using Floats = std::vector<float>;
  const auto fields = [](const AxisResponse& axis) {
    return Floats{axis.pitch,     axis.lorentzShift, axis.lorentzWidth, axis.origin,
                  axis.errorLong, axis.errorSingle,  axis.errorBig};
  };
  CHECK(fields(m.x) == Floats{0.01F, 1, 3, 5, 8, 9, 10});
  CHECK(fields(m.y) == Floats{0.015F, 2, 4, 6, 11, 12, 13});
  CHECK(Floats{m.originZ, m.centre.x, m.axisX.x, m.axisY.y, m.axisZ.z} == Floats{7, 14, 17, 21, 25});
  CHECK(Floats{geometry.modules[1183].thickness, m.thickness} == Floats{0.0285F, 0.029F});
  const Ladder& ladder = geometry.ladders[1];
  CHECK(Floats{ladder.centre.z, ladder.centre.x, ladder.centre.y, ladder.lowestZ, ladder.highestZ,
               geometry.positiveDiskZ, geometry.negativeDiskZ} == Floats{2, 150, 298, 594, 742, 889, 890});
  CHECK(geometry.layerStart[4] == 1184);

  checkLengths<Geometry>(sound, sound.size());
  checkRefused<Geometry>(kWebPage, "modules, but the detector has 1856");
  for (const std::uint32_t count : {0U, 1855U, 1857U, 0xffffffffU}) {
    checkRefused<Geometry>(with(sound, 16, words({count})), fmt::format("describes {} modules", count));
  }
  for (const float value : {NAN, -INFINITY, 1e30F}) {
    checkRefused<Geometry>(with(sound, 8, floats({value})), "thickness or pitch");
    checkRefused<Geometry>(with(sound, recordOf(0) + 12, floats({value})), "module 0");
    checkRefused<Geometry>(with(sound, recordOf(1855) + 108, floats({value})), "module 1855");
    checkRefused<Geometry>(with(sound, kLadderSummary + 3556, floats({value})), "ladder summary");
  }
  checkRefused<Geometry>(with(sound, 0, floats({0})), "thickness or pitch");
  checkRefused<Geometry>(with(sound, recordOf(9) + 36, floats({0})), "module 9");
  for (const std::size_t layer : {0, 5, 10}) {
    checkRefused<Geometry>(with(sound, kLayerTable + 4 * layer, words({1800})), "table of layers");
  }
}

TEST_CASE("beamspot.bin") {
  const Bytes sound = floats({0.1F, -0.2F, 0.3F, 4, 0.0015F, 0.0016F, 0, 0, 0, 0, 0});
  const auto spot = read<BeamSpot>(sound);
  CHECK(std::vector{spot.position.x, spot.position.y, spot.position.z, spot.sigmaZ} ==
        std::vector{0.1F, -0.2F, 0.3F, 4.F});
  checkLengths<BeamSpot>(sound, sound.size());
  for (const std::size_t offset : {0, 4, 8}) {
    for (const float value : {NAN, INFINITY, -1e30F}) {
      checkRefused<BeamSpot>(with(sound, offset, floats({value})), "the position");
    }
  }
  checkRefused<BeamSpot>(kWebPage, "the position");
}

TEST_CASE("expected counts are read back as written") {
  const TemporaryDirectory directory;
  const std::vector<EventCounts> counts{{1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}};
  writeExpectedCounts(directory.path(), counts);
  CHECK(readText(directory / "digicluster.bin") == words({1, 2, 3, 6, 7, 8}));
  CHECK(readText(directory / "tracks.bin") == words({4, 9}));
  CHECK(readExpectedCounts(directory.path(), std::nullopt) == counts);
  CHECK(readExpectedCounts(directory.path(), 1) == std::vector{counts[0]});

  const auto refusal = [&](std::size_t events) {
    return refusalOf([&] { readExpectedCounts(directory.path(), events); });
  };
  CHECK_THAT(refusal(3), says("digicluster.bin") && says("event 3 of 3"));
  writeText(directory / "vertices.bin", words({5}));
  CHECK_THAT(refusal(2), says("vertices.bin") && says("event 2 of 2"));
  fs::remove(directory / "tracks.bin");
  CHECK_THAT(refusal(2), says("tracks.bin") && says("No such file"));
}

}  // namespace hitstream::test
